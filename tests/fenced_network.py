"""A network made of the test's own servers: names resolve from a table, and any other connection fails the test."""

import socket
import threading
from contextlib import ExitStack, suppress

from support import Site


class Network:
    def __init__(self, stack):
        self.names, self.lookups, self.strays = {}, [], []
        self._stack, self._ports = stack, set()

    def site(self, *names):
        """A server on 127.0.0.1, and under each of `names`."""
        self.names |= dict.fromkeys(names, ("127.0.0.1",))
        site = self._stack.enter_context(Site())
        site.port = site.server.server_port
        return site

    def raw(self, talk):
        """The address of a server that reads one request, then hands its socket to `talk`."""
        listener = self._stack.enter_context(socket.create_server(("127.0.0.1", 0)))

        def serve():
            with suppress(OSError), listener.accept()[0] as connection:
                connection.recv(65536)
                talk(connection)

        threading.Thread(target=serve, daemon=True).start()
        return f"http://127.0.0.1:{listener.getsockname()[1]}/"

    def resolve(self, host, port, *_, **__):
        self.lookups.append(host)
        answer = (host,) if host == "127.0.0.1" else self.names.get(host)
        if not answer:
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        addresses = answer() if callable(answer) else answer
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (address, port)) for address in addresses]

    def fence(self, monkeypatch):
        bind, connect = socket.socket.bind, socket.socket.connect

        def noted_bind(connection, address):
            bind(connection, address)
            self._ports.add(connection.getsockname()[1])

        def checked_connect(connection, address):
            if address[0] != "127.0.0.1" or address[1] not in self._ports:
                self.strays.append(address)
                raise ConnectionRefusedError
            connect(connection, address)

        monkeypatch.setattr(socket, "getaddrinfo", self.resolve)
        monkeypatch.setattr(socket, "getfqdn", lambda name: name)
        monkeypatch.setattr(socket.socket, "bind", noted_bind)
        monkeypatch.setattr(socket.socket, "connect", checked_connect)


def fenced_network(monkeypatch):
    """The body of a fixture."""
    for name in ("no_proxy", "NO_PROXY", "CODEX_SANDBOX_NETWORK_DISABLED"):
        monkeypatch.delenv(name, raising=False)
    with ExitStack() as stack:
        fenced = Network(stack)
        fenced.fence(monkeypatch)
        yield fenced
    assert not fenced.strays
