"""Listening on this machine only, and opening the browser."""

import contextlib
import errno
import os
import socket
import threading
import webbrowser

import uvicorn
from starlette.types import ASGIApp

from trash_env import InputError

HOST = "127.0.0.1"
DEFAULT_PORT = 8752


def listen(port: int) -> socket.socket:
    """A listening socket. Port 0 takes any free port."""
    # asyncio turns off Nagle's delay, 40 ms an answer, only on sockets that name their protocol.
    listener = socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    try:
        if os.name == "posix":  # lets a restart have the port at once; on Windows it would share a taken one
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((HOST, port))
        listener.listen()
    except OSError as error:
        listener.close()
        taken = f"is taken. If the game is already running, open http://{HOST}:{port}/. Otherwise choose"
        cause = taken if error.errno == errno.EADDRINUSE else f"cannot be used: {error.strerror}. Choose"
        raise InputError(f"Port {port} {cause} another with --port N (0 takes any free one).") from None
    return listener


def make_server(app: ASGIApp) -> uvicorn.Server:
    return uvicorn.Server(
        uvicorn.Config(app, lifespan="off", ws="none", proxy_headers=False, log_level="warning")
    )


def serve(app: ASGIApp, listener: socket.socket, open_browser: bool) -> None:
    """Answer until Ctrl-C."""
    address = f"http://{HOST}:{listener.getsockname()[1]}/"
    with contextlib.suppress(KeyboardInterrupt):
        print(f"Trash is at {address} (Ctrl-C stops it)", flush=True)
        if open_browser:
            # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        make_server(app).run([listener])
