class Bot:
    def act(self, observations, masks):
        return masks.argmax(axis=1)
