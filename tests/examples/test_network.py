"""The examples on POSIX sockets, with free ports in place of their READMEs'."""

import random
import shutil
import socket
import socketserver
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from scapy.layers.dns import DNS, DNSRR

from tests.examples.transcripts import assert_shows, perform, read_steps
from tests.support import ROOT, booted, run_system, variant

EXAMPLES = ROOT / "examples"


def steps_of(example):
    return read_steps((EXAMPLES / example / "README.md").read_text())


def test_the_echo_server(tmp_path):
    start, *client = steps_of("echo-server")
    with (
        booted(EXAMPLES / "echo-server/system.toml", publish=[7000]) as system,
        ExitStack() as stack,
    ):
        system.wait_for("listening")
        assert_shows(start, system.console)
        address = ("127.0.0.1", system.ports[7000])
        crowd = [stack.enter_context(socket.create_connection(address, 60)) for _ in range(20)]
        for number, each in reversed(list(enumerate(crowd))):
            each.sendall(bytes([number]))
            assert each.recv(9) == bytes([number])
        client[0].command = client[0].command.replace("7000", str(address[1]))
        perform(client, tmp_path, timeout=60)


@pytest.mark.long
def test_the_https_server(mpk, tmp_path):
    project = shutil.copytree(EXAMPLES / "https-server", tmp_path / "project")
    large = random.Random(1).randbytes(1 << 20)
    (project / "site/large.bin").write_bytes(large)
    certify, start, read = steps_of("https-server")
    perform([certify], project)
    with booted(project / "system.toml", mpk=mpk, publish=[443]) as system:
        system.wait_for("serving")
        assert_shows(start, system.console)
        port = system.ports[443]
        read.command = read.command.replace("8443", str(port))

        def curl(path, flags=("--cacert", "tls/certificate.pem")):
            command = ["curl", "-q", "-sS", "--fail", "--noproxy", "*", "--path-as-is", *flags]
            url = f"https://127.0.0.1:{port}{path}"
            return subprocess.run([*command, url], cwd=project, capture_output=True, timeout=120)

        with socket.create_connection(("127.0.0.1", port)), ThreadPoolExecutor(6) as pool:
            perform([read], project)
            assert {each.stdout for each in pool.map(curl, ["/large.bin"] * 6)} == {large}
        assert b"404" in curl("/missing").stderr
        assert b"403" in curl("/../tls/key.pem").stderr
        assert b"certificate" in curl("/", flags=()).stderr


class NameServer(socketserver.BaseRequestHandler):
    def handle(self):
        query = DNS(self.request[0])
        answer = DNS(id=query.id, qr=1, ra=1, qd=query.qd)
        if query.qd[0].qname != b"www.example.test.":
            answer.rcode = "name-error"
        elif query.qd[0].qtype == 1:
            answer.an = [DNSRR(rrname=query.qd[0].qname, rdata="10.0.2.2")]
        self.request[1].sendto(bytes(answer), self.client_address)


@contextmanager
def serving(kind, handler):
    with kind(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield str(server.server_address[1])
        finally:
            server.shutdown()


@pytest.mark.parametrize("host", ["www.example.test", "other.example.test"])
def test_the_http_client(host, tmp_path):
    pages = partial(SimpleHTTPRequestHandler, directory=EXAMPLES / "http-client/site")
    with serving(socketserver.UDPServer, NameServer) as dns, serving(HTTPServer, pages) as http:
        changes = {':8053"': f':{dns}"', ':8000"': f':{http}"', "= 8000": f"= {http}"}
        changes["www.example.test"] = host
        result = run_system(variant(EXAMPLES / "http-client/system.toml", tmp_path, changes))
    if host.startswith("www"):
        assert_shows(*steps_of("http-client"), result.console)
        assert result.status == 0
    else:
        assert f"cannot look up {host}: Name does not resolve" in result.console
        assert result.status == 1
