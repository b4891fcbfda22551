// Plays the plan that page.py has put in the page. Names only ever become text, never markup.
// The map and the paths have a canvas of their own, so a frame draws nothing but the robots.
"use strict";

const SPEEDS = [0.25, 0.5, 1, 2, 4, 8, 16, 64, 256];
const LONGEST_SHOW = 30; // seconds; a longer plan begins at a higher speed
const SMALLEST_DOT = 1.5; // pixels
const SETTLING = 150; // milliseconds without a zoom or pan, after which the floor is drawn anew

const ui = Object.fromEntries([...document.querySelectorAll("[id]")].map((each) => [each.id, each]));
const scene = JSON.parse(ui.data.textContent);
const robots = scene.robots;
const samples = decode(scene.samples); // t, x and y of each
const mapImage = new Image();
const view = { x: 0, y: 0, scale: 1 }; // the pixel of the scene's corner, and pixels per metre
let floorView = { ...view }; // the view in which the floor was last drawn
let floorTimer, frameRequest, lastTick, drag;
let time = 0, duration = 0, isPlaying = false;

function decode(base64) {
  const text = atob(base64), bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return new Float32Array(bytes.buffer);
}

const pixelX = (x) => view.x + x * view.scale;
const pixelY = (y) => view.y - y * view.scale;
const pixelRadius = (radius) => Math.max(radius * view.scale, SMALLEST_DOT);

// Sets robot.x and robot.y, in pixels. A robot rests at its last sample.
function place(robot) {
  let low = robot.first, high = robot.last;
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (samples[3 * middle] <= time) low = middle;
    else high = middle - 1;
  }
  const a = 3 * low, b = 3 * Math.min(low + 1, robot.last);
  const share = a < b ? (time - samples[a]) / (samples[b] - samples[a]) : 0;
  robot.x = pixelX(samples[a + 1] + share * (samples[b + 1] - samples[a + 1]));
  robot.y = pixelY(samples[a + 2] + share * (samples[b + 2] - samples[a + 2]));
}

function cleared(canvas) {
  const width = Math.round(ui.stage.clientWidth * devicePixelRatio);
  const height = Math.round(ui.stage.clientHeight * devicePixelRatio);
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const pen = canvas.getContext("2d");
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, ui.stage.clientWidth + 1, ui.stage.clientHeight + 1);
  return pen;
}

function circle(pen, x, y, radius) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
}

function drawWorkspace(pen) {
  const [width, height] = scene.size, grid = scene.grid;
  pen.save();
  pen.beginPath();
  pen.rect(pixelX(0), pixelY(height), width * view.scale, height * view.scale);
  pen.fillStyle = grid ? scene.solid : "#fff"; // outside a grid is blocked
  pen.fill();
  pen.clip();
  if (grid && mapImage.complete) {
    pen.save();
    pen.translate(pixelX(grid.origin[0]), pixelY(grid.origin[1]));
    pen.scale(view.scale, -view.scale);
    pen.rotate(grid.yaw);
    pen.imageSmoothingEnabled = grid.size[0] * view.scale * devicePixelRatio < mapImage.width;
    pen.imageSmoothingQuality = "high";
    pen.drawImage(mapImage, 0, 0, ...grid.size);
    pen.restore();
  }
  pen.fillStyle = pen.strokeStyle = scene.solid;
  pen.lineWidth = 0.5; // keeps a wall visible when it is thinner than a pixel
  for (const [x, y, radius] of scene.circles) {
    circle(pen, pixelX(x), pixelY(y), radius * view.scale + 0.25);
    pen.fill();
  }
  for (const points of scene.polygons) {
    pen.beginPath();
    for (const [x, y] of points) pen.lineTo(pixelX(x), pixelY(y));
    pen.closePath();
    pen.fill("evenodd");
    pen.stroke();
  }
  pen.restore();
}

// The goal, and the path to it; without a plan, a dotted straight line.
function drawTask(pen, robot, opacity) {
  const goalX = pixelX(robot.goal[0]), goalY = pixelY(robot.goal[1]);
  pen.strokeStyle = robot.color;
  if (opacity) {
    pen.beginPath();
    let lastX = Infinity, lastY = Infinity;
    for (let sample = robot.first; sample <= robot.last; sample++) {
      const x = pixelX(samples[3 * sample + 1]), y = pixelY(samples[3 * sample + 2]);
      if (sample === robot.last || Math.abs(x - lastX) + Math.abs(y - lastY) > 2) {
        pen.lineTo((lastX = x), (lastY = y));
      }
    }
    if (!scene.hasPlan) pen.lineTo(goalX, goalY);
    pen.globalAlpha = opacity;
    pen.setLineDash(scene.hasPlan ? [] : [2, 3]);
    pen.stroke();
    pen.setLineDash([]);
    pen.globalAlpha = 1;
  }
  circle(pen, goalX, goalY, pixelRadius(robot.radius));
  pen.stroke();
}

function drawFloor() {
  const pen = cleared(ui.floor), chosen = robots[ui.chosen.value];
  const isFew = robots.length <= scene.mostNames;
  drawWorkspace(pen);
  pen.lineWidth = isFew ? 1.3 : 1 / devicePixelRatio; // a hairline is many times quicker
  pen.lineJoin = "round";
  const opacity = ui.paths.checked ? (chosen ? 0.1 : isFew ? 0.5 : 0.25) : 0;
  for (const robot of robots) drawTask(pen, robot, opacity);
  pen.lineWidth = 2.5;
  if (chosen) drawTask(pen, chosen, 1);
  floorView = { ...view };
  ui.floor.style.transform = "";
}

function drawFleet() {
  const pen = cleared(ui.fleet), chosen = robots[ui.chosen.value], inSight = [];
  const { clientWidth: width, clientHeight: height } = ui.stage;
  for (const robot of robots) {
    place(robot);
    const { x, y } = robot, radius = pixelRadius(robot.radius);
    if (x < -radius || y < -radius || x > width + radius || y > height + radius) continue;
    inSight.push(robot);
    pen.fillStyle = robot.color;
    circle(pen, x, y, radius);
    pen.fill();
  }
  Object.assign(pen, { font: "12px system-ui, sans-serif", textAlign: "center", lineJoin: "round" });
  Object.assign(pen, { fillStyle: "#1d2127", strokeStyle: "#fff", lineWidth: 3 });
  for (const robot of inSight.length <= scene.mostNames ? inSight : chosen ? [chosen] : []) {
    const above = robot.y - pixelRadius(robot.radius) - 4;
    pen.strokeText(robot.name, robot.x, above);
    pen.fillText(robot.name, robot.x, above);
  }
}

function frame(now) {
  frameRequest = undefined;
  if (isPlaying) {
    time = Math.min(time + ((now - (lastTick ?? now)) / 1000) * ui.speed.value, duration);
    lastTick = now;
    if (time < duration) requestFrame();
    else play(false);
  }
  ui.time.value = time;
  ui.clock.textContent = `${time.toFixed(2)} / ${duration.toFixed(2)} s`;
  drawFleet();
}

function requestFrame() {
  frameRequest ??= requestAnimationFrame(frame);
}

function play(wanted) {
  isPlaying = wanted && duration > 0;
  if (isPlaying && time >= duration) time = 0;
  lastTick = undefined;
  ui.play.textContent = isPlaying ? "Pause" : "Play";
  requestFrame();
}

function seek(seconds) {
  time = Math.min(Math.max(seconds, 0), duration);
  play(false);
}

function redraw() {
  drawFloor();
  requestFrame();
}

function fit() {
  const { clientWidth: width, clientHeight: height } = ui.stage;
  view.scale = 0.96 * Math.min(width / scene.size[0], height / scene.size[1]);
  view.x = (width - scene.size[0] * view.scale) / 2;
  view.y = (height + scene.size[1] * view.scale) / 2;
  redraw();
}

// While the view moves, the floor is only stretched: drawing every path again would stutter.
function moveView(x, y, scale) {
  Object.assign(view, { x, y, scale });
  const zoom = scale / floorView.scale;
  const shift = [x - floorView.x * zoom, y - floorView.y * zoom];
  ui.floor.style.transform = `matrix(${[zoom, 0, 0, zoom, ...shift]})`;
  clearTimeout(floorTimer);
  floorTimer = setTimeout(drawFloor, SETTLING);
  requestFrame();
}

function pointer(event) {
  const box = ui.stage.getBoundingClientRect();
  return [event.clientX - box.left, event.clientY - box.top];
}

function pick([x, y]) {
  const gaps = robots.map((each) => Math.hypot(each.x - x, each.y - y) - pixelRadius(each.radius));
  const least = gaps.reduce((a, b) => Math.min(a, b));
  ui.chosen.value = least < 6 ? gaps.indexOf(least) : -1;
  redraw();
}

function listen() {
  ui.play.onclick = () => play(!isPlaying);
  ui.time.oninput = () => seek(ui.time.valueAsNumber);
  ui.chosen.onchange = ui.paths.onchange = mapImage.onload = redraw;
  ui.fit.onclick = window.onresize = fit;
  document.onvisibilitychange = () => (lastTick = undefined);
  document.onkeydown = (event) => {
    if (event.key !== " " || ![document.body, ui.time].includes(event.target)) return;
    event.preventDefault();
    play(!isPlaying);
  };
  ui.stage.onwheel = (event) => {
    event.preventDefault();
    const [x, y] = pointer(event), zoom = 1.25 ** -Math.max(-1, Math.min(event.deltaY / 50, 1));
    moveView(x + (view.x - x) * zoom, y + (view.y - y) * zoom, view.scale * zoom);
  };
  ui.stage.onpointerdown = (event) => {
    drag = { from: pointer(event), view: { ...view }, hasMoved: false };
    ui.stage.setPointerCapture(event.pointerId);
  };
  ui.stage.onpointermove = (event) => {
    if (!drag) return;
    const [x, y] = pointer(event).map((value, axis) => value - drag.from[axis]);
    drag.hasMoved ||= Math.hypot(x, y) > 3;
    if (drag.hasMoved) moveView(drag.view.x + x, drag.view.y + y, view.scale);
  };
  ui.stage.onpointerup = ui.stage.onpointercancel = (event) => {
    if (drag && !drag.hasMoved) pick(pointer(event));
    drag = undefined;
  };
}

function start() {
  let first = 0;
  robots.forEach((robot, index) => {
    Object.assign(robot, { first, last: first + robot.count - 1 });
    first += robot.count;
    duration = Math.max(duration, samples[3 * robot.last]);
    ui.chosen.add(new Option(robot.name, index));
  });
  for (const speed of SPEEDS) ui.speed.add(new Option(`${speed}×`, speed));
  ui.speed.value = SPEEDS.find((each) => each >= Math.max(1, duration / LONGEST_SHOW)) ?? SPEEDS.at(-1);
  document.title = ui.caption.textContent = scene.caption;
  ui.time.max = duration;
  ui.play.disabled = ui.time.disabled = ui.speed.disabled = duration === 0;
  if (scene.grid) mapImage.src = scene.grid.image;
  listen();
  fit();
}

start();
