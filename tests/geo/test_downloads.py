import gzip
import hashlib
import shutil
import ssl
import subprocess
import sys
import threading

import pytest

from geo_files import annotation, dataset, matrix
from rankwise import datasets, downloads, geo

TEXT = matrix([[1.0, 2.0], [3.0, 4.0]], accession="GSE12345")
GOOD = gzip.compress(TEXT)
FOLDER = "/geo/series/GSE12nnn/GSE12345/matrix/"
NAME = "GSE12345_series_matrix.txt.gz"
ANNOTATION = "/geo/platforms/GPLnnn/GPL1/annot/GPL1.annot.gz"


def stall(handler):
    handler.reply(GOOD[:20], Content_Length=len(GOOD))
    handler.rfile.read(1)  # until the client hangs up


FAULTS = {
    "cut": (lambda handler: handler.reply(GOOD[:50], Content_Length=len(GOOD)), "cut"),
    "cut, no length": (lambda handler: handler.reply(GOOD[:50], Content_Length=None), "cut short"),
    "cut between rows": (gzip.compress(TEXT[: TEXT.index(b'"p1_at')]), "cut short"),
    "error page": (b"<!DOCTYPE html><p>Sorry</p>", "web page"),
    "403": (403, "403"),
    "429": (429, "429"),
    "503": (503, "503"),
    "stall": (stall, "stalled"),
}


def test_accession_is_downloaded_once_with_its_symbols(server):
    server.answers = {FOLDER + NAME: [GOOD], ANNOTATION: [gzip.compress(annotation(5))]}
    for _ in range(2):
        assert geo.read_geo("gse12345").symbols.to_dict() == {"p0_at": "SYM0", "p1_at": "SYM1"}
    assert [path.name for path in datasets.fetch("GSE12345")] == [NAME, "GPL1.annot.gz"]
    assert server.asked == [FOLDER + NAME, ANNOTATION]


def test_data_set_without_an_annotation_has_its_own_symbols(server):
    server.answers["/geo/datasets/GDSnnn/GDS12/soft/GDS12.soft.gz"] = [gzip.compress(dataset([[1, 2]], "ab"))]
    assert geo.read_geo("GDS12").symbols.to_dict() == {"p0_at": "GENE0"}


def test_failed_annotation_warns_and_fetch_tries_again(server):
    server.answers = {FOLDER + NAME: [GOOD], ANNOTATION: [401, annotation(2)]}
    with pytest.warns(UserWarning, match="No gene symbols were found for GPL1"):
        assert geo.read_geo("GSE12345").symbols.empty
    datasets.fetch("GSE12345")
    assert len(geo.read_geo("GSE12345").symbols) == 2


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_retried_named_and_never_cached(server, monkeypatch, fault):
    answer, message = FAULTS[fault]
    server.answers[FOLDER + NAME] = [answer]
    with (
        monkeypatch.context() as patch,
        pytest.raises(FileNotFoundError, match=f"{NAME}.*{message}.*put it in"),
    ):
        patch.setattr(downloads, "TIMEOUT", 0.2 if fault == "stall" else 30)
        geo.read_geo("GSE12345")
    assert server.cached() == [] and len(server.asked) == 4
    server.answers[FOLDER + NAME] = [503 if fault == "stall" else answer, GOOD]
    assert geo.read_geo("GSE12345").expression.shape == (2, 2)
    assert server.cached() == [NAME]


@pytest.mark.parametrize("mend", [datasets.fetch, geo.read_geo])
def test_a_cut_file_in_the_cache_is_replaced(server, mend):
    server.answers = {FOLDER + NAME: [GOOD], ANNOTATION: [gzip.compress(annotation(2))]}
    path, symbols = datasets.fetch("GSE12345")
    path.write_bytes(GOOD[:50])
    symbols.write_bytes(symbols.read_bytes()[:30])
    mend("GSE12345")
    assert path.read_bytes() == GOOD and len(geo.read_geo("GSE12345").symbols) == 2


def test_a_file_in_the_cache_stays_until_its_replacement_has_arrived(server):
    server.answers[FOLDER + NAME] = [GOOD, 404]
    path = datasets.files("GSE12345")[0]
    path.write_bytes(GOOD[:50])
    with pytest.raises(FileNotFoundError, match="404"):
        geo.read_geo("GSE12345")
    assert path.read_bytes() == GOOD[:50]


def test_a_cut_file_in_the_users_own_folder_is_left_alone(server, tmp_path, monkeypatch):
    monkeypatch.setenv("RANKWISE_DATA", str(tmp_path))
    (tmp_path / "geo").mkdir()
    (tmp_path / "geo" / NAME).write_bytes(GOOD[:50])
    with pytest.raises(ValueError, match="cut short"):
        datasets.fetch("GSE12345")
    assert (tmp_path / "geo" / NAME).read_bytes() == GOOD[:50] and not server.asked


def test_404_is_not_retried(server):
    with pytest.raises(FileNotFoundError, match=f"{FOLDER + NAME}.*404.*put it in .*geo"):
        geo.read_geo("GSE12345")
    assert server.asked == [FOLDER + NAME, FOLDER]
    assert server.cached() == []


def test_retry_after_is_obeyed_for_up_to_a_minute(server):
    server.answers[FOLDER + NAME] = [
        lambda handler: handler.reply(b"", 429, Retry_After=7),
        lambda handler: handler.reply(b"", 503, Retry_After=9000),
        GOOD,
    ]
    geo.read_geo("GSE12345")
    assert server.pauses == [7, 60]


def test_an_unknown_certificate_is_named_and_not_retried_and_the_remedy_works(server, tmp_path, monkeypatch):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    command = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    openssl = shutil.which("openssl") or pytest.skip("needs openssl on the PATH")
    subprocess.run([openssl, *command.split(), "-out", certificate, "-keyout", key], check=True)
    context, connections = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), []
    context.load_cert_chain(certificate, key)

    def accept_securely():
        connection, address = server.socket.accept()
        connections.append(address)
        return context.wrap_socket(connection, server_side=True), address

    server.get_request, server.answers[FOLDER + NAME] = accept_securely, [GOOD]
    monkeypatch.setenv("RANKWISE_GEO_URL", server.url.replace("http:", "https:") + "/geo")
    with pytest.raises(FileNotFoundError, match="certificate could not be verified.*REQUESTS_CA_BUNDLE"):
        geo.read_geo("GSE12345")
    assert len(connections) == 1 and not server.pauses and server.cached() == []
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
    assert geo.read_geo("GSE12345").expression.shape == (2, 2)


@pytest.mark.parametrize("body", [GOOD, gzip.compress(GOOD)], ids=["mislabelled", "packed twice"])
@pytest.mark.parametrize("header", ["Content_Encoding", "Transfer_Encoding"])
def test_gzip_in_transit(server, body, header):
    server.answers[FOLDER + NAME] = [lambda handler: handler.reply(body, **{header: "gzip"})]
    assert geo.read_geo("GSE12345").expression.to_numpy().tolist() == [[1, 3], [2, 4]]


def test_series_with_several_platforms(server):
    parts = {
        f"GSE12345-{one}_series_matrix.txt.gz": matrix([[1, 2]], platform=one) for one in ("GPL7", "GPL8")
    }
    server.answers = {FOLDER + name: [gzip.compress(content)] for name, content in parts.items()}
    server.answers[FOLDER] = ["".join(f'<a href="{name}">{name}</a>' for name in parts).encode()]
    with pytest.raises(ValueError, match="several platforms. Choose from 'GPL7', 'GPL8'"):
        geo.read_geo("GSE12345")
    with pytest.raises(ValueError, match="no platform GPL9. Choose from 'GPL7', 'GPL8'"):
        geo.read_geo("GSE12345", "GPL9")
    assert geo.read_geo("GSE12345", "GPL8").platform == "GPL8"
    assert geo.read_geo("GSE12345-GPL7").platform == "GPL7"


def test_two_processes_fetch_at_once(server):
    both = threading.Barrier(2, timeout=60)

    def in_halves(handler):
        handler.reply(GOOD[:40], Content_Length=len(GOOD))
        both.wait()
        handler.wfile.write(GOOD[40:])

    server.answers[FOLDER + NAME] = [in_halves]
    code = "from rankwise import geo; assert geo.read_geo('GSE12345').expression.shape == (2, 2)"
    running = [subprocess.Popen([sys.executable, "-c", code]) for _ in range(2)]
    assert [process.wait(120) for process in running] == [0, 0]
    assert server.cached() == [NAME]


def test_download_past_the_limit_is_refused(server):
    server.answers[FOLDER + NAME] = [lambda handler: handler.reply(GOOD, Content_Length=2**40)]
    with pytest.raises(FileNotFoundError, match="larger than the limit"):
        geo.read_geo("GSE12345")
    assert server.cached() == []


def test_named_files_are_checked_against_their_checksum(server, monkeypatch):
    entry = {"address": f"{server.url}/files/", "files": {"mine/a.csv": hashlib.sha256(b"a,b\n").hexdigest()}}
    monkeypatch.setitem(datasets.catalogue(), "mine", entry)
    server.answers["/files/a.csv"] = [b"a,c\n"]
    with pytest.raises(FileNotFoundError, match="/files/a.csv.*not the expected file.*put it in .*mine"):
        datasets.files("mine")
    assert not datasets.at_hand("mine")
    server.answers["/files/a.csv"] = [b"a,b\n"]
    assert datasets.fetch("mine")[0].read_bytes() == b"a,b\n"
    assert datasets.at_hand("mine")
    datasets.files("mine")[0].write_bytes(b"a,")
    assert datasets.fetch("mine")[0].read_bytes() == b"a,b\n"
