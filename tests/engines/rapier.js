// Drives Rapier's kinematic character controller along paths, there and back, and prints the failures as JSON.
//
//     node rapier.js scene.json
//
// The scene has the level's `walker`, the collider's `vertices` and `triangles`, and `paths` of foot positions.

import { readFileSync } from "node:fs";

import RAPIER from "@dimforge/rapier3d-compat";

const TIME_STEP = 1 / 60;
const SPEED = 3;
const GRAVITY = 9.81;
// The gap that the controller keeps around the capsule, and the height at which it starts, in metres.
const SKIN_WIDTH = 0.01;
const START_HEIGHT = 0.05;
// The minimum depth of a ledge that the controller steps onto, in metres. With much less, its rounded foot lands on the
// edge of a plain step and slides off.
const MIN_STEP_DEPTH = 0.2;
// A point is reached within this horizontal distance, and this many `walker.step`s of its height.
const ARRIVAL_DISTANCE = 0.08;
const ARRIVAL_STEPS = 1.5;
// A leg fails after this many ticks that bring the capsule no closer to its next point.
const MAX_STALLED_TICK_COUNT = 60;
const MIN_PROGRESS = 0.005;

await RAPIER.init();
const { walker, vertices, triangles, paths } = JSON.parse(readFileSync(process.argv[2], "utf8"));
const world = new RAPIER.World({ x: 0, y: -GRAVITY, z: 0 });
world.createCollider(
  RAPIER.ColliderDesc.trimesh(new Float32Array(vertices.flat()), new Uint32Array(triangles.flat())),
);
const capsule = world.createCollider(RAPIER.ColliderDesc.capsule(walker.height / 2 - walker.radius, walker.radius));
const controller = world.createCharacterController(SKIN_WIDTH);
controller.setMaxSlopeClimbAngle((walker.slope * Math.PI) / 180);
controller.setMinSlopeSlideAngle((walker.slope * Math.PI) / 180);
controller.enableAutostep(walker.step, MIN_STEP_DEPTH, false);
controller.enableSnapToGround(walker.step);
// Builds the broad phase.
world.step();

/** Steers straight at each point in turn. Returns where the capsule stalled, or null if it reached the last. */
function followPath(points) {
  const foot = { x: points[0][0], y: points[0][1] + START_HEIGHT, z: points[0][2] };
  let fallSpeed = 0;
  for (const target of points) {
    let bestDistance = Infinity;
    for (let stalledTickCount = 0; ; stalledTickCount++) {
      const [x, y, z] = [target[0] - foot.x, target[1] - foot.y, target[2] - foot.z];
      const distance = Math.hypot(x, z);
      if (distance < ARRIVAL_DISTANCE && Math.abs(y) < ARRIVAL_STEPS * walker.step) break;
      if (distance < bestDistance - MIN_PROGRESS) [bestDistance, stalledTickCount] = [distance, 0];
      if (stalledTickCount > MAX_STALLED_TICK_COUNT) return { foot: [foot.x, foot.y, foot.z], target };

      fallSpeed += GRAVITY * TIME_STEP;
      const scale = Math.min(1, (SPEED * TIME_STEP) / distance);
      capsule.setTranslation({ x: foot.x, y: foot.y + walker.height / 2, z: foot.z });
      controller.computeColliderMovement(capsule, { x: x * scale, y: -fallSpeed * TIME_STEP, z: z * scale });
      const movement = controller.computedMovement();
      for (const axis of "xyz") foot[axis] += movement[axis];
      if (controller.computedGrounded()) fallSpeed = 0;
    }
  }
  return null;
}

const failures = paths.flatMap((points, path) =>
  Object.entries({ there: points, back: points.toReversed() }).flatMap(([direction, leg]) => {
    const failure = followPath(leg);
    return failure ? [{ path, direction, ...failure }] : [];
  }),
);
console.log(JSON.stringify({ leg_count: 2 * paths.length, failures }));
