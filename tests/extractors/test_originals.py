"""The PDF itself: read by the example extractor, and by the second pass."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pypdf
import pytest
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

import crossfoot
from crossfoot.files.policy import policy_from
from crossfoot.judge import judge, read_event
from crossfoot.second_pass import advance
from tests.extractors.responses import FIELDS, PAGE, ROWS, message
from tests.support.desk import START

SIGNED = "https://files.example/invoices/7.pdf?signature=secret"


def write_pdf(path):
    def names(**entries):
        return DictionaryObject(
            {
                NameObject(f"/{key}"): NameObject(each) if isinstance(each, str) else each
                for key, each in entries.items()
            }
        )

    writer, content = pypdf.PdfWriter(), DecodedStreamObject()
    page = writer.add_blank_page(600, 800)
    page[NameObject("/Resources")] = names(Font=names(F1=names(Type="/Font", Subtype="/Type1", BaseFont="/Courier")))
    content.set_data(
        "".join(f"BT /F1 10 Tf 50 {700 - 12 * at} Td ({row}) Tj ET\n" for at, row in enumerate(ROWS)).encode()
    )
    page.replace_contents(content)
    writer.write(path)


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.asked.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(message(json.dumps(FIELDS))).encode())


def test_a_folder_of_pdfs_becomes_verdicts(tmp_path):
    write_pdf(tmp_path / "a.PDF")
    (tmp_path / "broken.pdf").write_text("no PDF")
    with HTTPServer(("127.0.0.1", 0), Model) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        env = {name: value for name, value in os.environ.items() if not name.startswith("ANTHROPIC_")}
        env |= {
            "ANTHROPIC_API_KEY": "dummy",
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{server.server_port}",
            "NO_PROXY": "*",
        }
        example = Path(__file__).parents[2] / "examples/extract_pdfs.py"
        done = subprocess.run([sys.executable, example, tmp_path], env=env, capture_output=True, text=True)
        server.shutdown()
    assert (done.returncode, "'broken.pdf' was not read" in done.stderr) == (1, True)
    assert [each["messages"][0]["content"][0]["type"] for each in server.asked] == ["document"]
    assert crossfoot.verify(done.stdout).payable == 600


@pytest.mark.parametrize(
    ("address", "kind"),
    [
        (SIGNED, "document"),
        ("https://files.example/invoices/7.JPG", "image"),
        ("https://files.example/invoices/7.tiff?as=.png", "text"),
        ("https://files.example/invoices/%2e%2e/payroll.pdf", "text"),
        ("https://files.example.net/invoices/7.pdf", "text"),
        (None, "text"),
    ],
)
def test_the_second_reading_is_of_the_original_where_the_policy_allows(address, kind):
    policy = policy_from({"second_pass": {"mode": "all", "originals_from": ["https://files.example/invoices/"]}})
    event = read_event({"event_id": "e", "source_text": PAGE, "source_url": address, "extraction": FIELDS})
    (request,) = advance(event, judge(event, policy, START), policy, [], START)
    content = request.parameters()["messages"][0]["content"]
    assert (content[0]["type"], "TF-8812" in json.dumps(content)) == (kind, kind == "text")
    assert "secret" not in repr(request) + request.unanswered("down").to_json().decode()
