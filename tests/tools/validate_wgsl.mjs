// Validates WGSL with Dawn, Chrome's WebGPU implementation. Usage: validate_wgsl.mjs WEBGPU_PACKAGE_DIRECTORY
//
// Each request on standard input is a line with a byte count, followed by that many bytes of WGSL. Each response is a
// line with `valid` or `invalid` and a byte count, followed by the WGSL or by the errors.
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const { create } = await import(pathToFileURL(join(process.argv[2], "index.js")));
// A global keeps the instance from being garbage-collected while its device is in use.
globalThis.instance = create(["backend=null"]);
const adapter = await globalThis.instance.requestAdapter();
// Experimental features have a vendor prefix, and browsers do not offer them.
const requiredFeatures = [...adapter.features].filter((feature) => !/^(chromium|dawn)/.test(feature));
const device = await adapter.requestDevice({ requiredFeatures });

async function validateModule(code) {
  device.pushErrorScope("validation");
  device.createShaderModule({ code });
  const error = await device.popErrorScope();
  const text = error ? `${error.message}\n${code}` : code;
  process.stdout.write(`${error ? "invalid" : "valid"} ${Buffer.byteLength(text)}\n${text}`);
}

let pending = Buffer.alloc(0);
for await (const chunk of process.stdin) {
  pending = Buffer.concat([pending, chunk]);
  const start = pending.indexOf("\n") + 1;
  if (start > 0 && pending.length - start === Number(pending.subarray(0, start))) {
    await validateModule(pending.subarray(start).toString());
    pending = Buffer.alloc(0);
  }
}
// The process does not exit by itself while the instance is alive.
process.exit(0);
