"""Files, settings, versions, array types and compilation: nothing about cards."""
