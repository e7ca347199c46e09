// Prints everything that the Khronos validator reports about a GLB file, as a JSON array.
//
//     node validate.js CAVE.glb

import { readFileSync } from "node:fs";

import { validateBytes } from "gltf-validator";

const report = await validateBytes(new Uint8Array(readFileSync(process.argv[2])));
console.log(JSON.stringify(report.issues.messages));
