// The HTTP server of test_servers.py, on Node's own library. A worker thread sorts.
const { execFile } = require("child_process");
const http = require("http");
const os = require("os");
const { buffer } = require("stream/consumers");
const { Worker, isMainThread, parentPort } = require("worker_threads");

function serve() {
  const sorter = new Worker(__filename);
  const waiting = [];

  sorter.on("message", (sorted) => waiting.shift().end(sorted));
  http
    .createServer(async (request, response) => {
      const body = await buffer(request);

      if (request.url === "/sort") {
        waiting.push(response);
        sorter.postMessage(body.toString());
      } else if (request.url === "/child") {
        execFile("sha256sum", (error, output) => response.end(`${error ?? output}`)).stdin.end(body);
      } else {
        response.end(`${os.cpus().length} ${os.totalmem()}`);
      }
    })
    .listen(process.env.PORT, () => console.log("listening"));
}

if (isMainThread) serve();
else parentPort.on("message", (text) => parentPort.postMessage(text.split("\n").sort().join("\n")));
