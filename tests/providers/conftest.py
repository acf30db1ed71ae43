import socket

import pytest

from support.chat import ChatServer


@pytest.fixture(autouse=True)
def only_our_servers(monkeypatch):
    """A connection to anything but a server of the test's own is stopped before it is made, and fails the test.

    `models.example` stands for another machine.
    """
    ports, strays = set(), []
    bind, look_up = ChatServer.server_bind, socket.getaddrinfo

    def noted_bind(server):
        bind(server)
        ports.add(server.server_port)

    def guarded_look_up(host, port, *rest, **options):
        if host not in ("127.0.0.1", "localhost", "models.example") or port not in ports:
            strays.append((host, port))
            raise socket.gaierror("not a server of this test")
        return look_up("127.0.0.1", port, *rest, **options)

    monkeypatch.setattr(ChatServer, "server_bind", noted_bind)
    monkeypatch.setattr(socket, "getaddrinfo", guarded_look_up)
    yield
    assert strays == []
