# RUN: %python %s
"""Talks to pool-lsp-server as an editor does."""

import json
import subprocess

URI = "file:///layer.mlir"
LAYER = """func.func @layer(%x: tensor<1x4x2xf32>) -> tensor<1x3x2xf32> {
  %y = pool.max %x window<size = [2]> : tensor<1x4x2xf32> -> tensor<1x3x2xf32>
  return %y : tensor<1x3x2xf32>
}
"""

server = subprocess.Popen(
    ["pool-lsp-server", "--log=error"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
)


def send(method, params, **fields):
    body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **fields})
    server.stdin.write(f"Content-Length: {len(body)}\r\n\r\n{body}".encode())
    server.stdin.flush()


def receive():
    length = int(server.stdout.readline().removeprefix(b"Content-Length:"))
    server.stdout.readline()
    return json.loads(server.stdout.read(length))


def request(method, params):
    send(method, params, id=1)
    return receive()["result"]


def ask_at(method, line, character):
    position = {"line": line, "character": character}
    params = {"textDocument": {"uri": URI}, "position": position}
    return request(f"textDocument/{method}", params)


def open_document(text):
    document = {"uri": URI, "languageId": "mlir", "version": 1, "text": text}
    send("textDocument/didOpen", {"textDocument": document})
    return receive()["params"]["diagnostics"]


assert request("initialize", {"capabilities": {}})["capabilities"]["hoverProvider"]

assert open_document(LAYER) == []
assert "#pool.window<size = [2]>" in ask_at("hover", 1, 9)["contents"]["value"]
[definition] = ask_at("definition", 2, 10)
assert definition["range"]["start"] == {"line": 1, "character": 2}

[error] = open_document(LAYER.replace("size = [2]", "size = [5]"))
assert "window of 5" in error["message"], error
assert error["range"]["start"]["line"] == 1

open_document("func.func @layer() {\n  %y = pool.\n}")
labels = {item["label"] for item in ask_at("completion", 1, 12)["items"]}
assert {"avg", "l2", "max_with_indices"} <= labels, labels

request("shutdown", None)
send("exit", None)
assert server.wait() == 0
