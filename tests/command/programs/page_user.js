// Acts on the page as a user would, and looks at what it drew. The tests append this to a page.

const errors = [];
addEventListener('error', event => errors.push(event.message));

// Frames do not come while the browser only dumps the page, so `settle` runs them.
const frames = [];
requestAnimationFrame = callback => frames.push(callback);

function settle() {
    for (const callback of frames.splice(0)) callback();
}

const ms = 1e6;
const textOf = selector => document.querySelector(selector).innerText;
const countOf = selector => document.querySelectorAll(selector).length;
const queueLane = number => timeline.lanes.filter(lane => lane instanceof QueueLane)[number - 1];
const viewInMs = () => [timeline.view.begin, timeline.view.end].map(time => Math.round(time / ms));

/** Clicks what has this text, and waits until the page has followed. */
async function follow(text) {
    const followed = new Promise(resolve => addEventListener('hashchange', resolve, {once: true}));
    [...document.querySelectorAll('a')].find(each => each.innerText.includes(text)).click();
    await followed;
    settle();
}

function pixelAt(time, y) {
    return timeline.canvas.getContext('2d')
        .getImageData(timeline.painter.x(time), y - byId('lanes').scrollTop, 1, 1)
        .data;
}

/** The name in the style sheet, if the pixel has exactly such a colour. */
function colourAt(time, y) {
    const [red, green, blue, alpha] = pixelAt(time, y);
    const hex = '#' + [red, green, blue].map(part => part.toString(16).padStart(2, '0')).join('');
    if (alpha === 0) return 'nothing';
    return Object.keys(timeline.painter.colours).find(name => timeline.painter.colours[name] === hex) ?? hex;
}

const barColour = (queue, time) => colourAt(time, queueLane(queue).trackY(0) + 1);

function sendAt(Kind, type, time, y, {right = 0, ...more} = {}) {
    const box = timeline.canvas.getBoundingClientRect();
    const point = {clientX: box.left + timeline.painter.x(time) + right, clientY: box.top + y};
    timeline.canvas.dispatchEvent(new Kind(type, {...point, ...more, bubbles: true, cancelable: true}));
    settle();
}

const pause = () => new Promise(resolve => setTimeout(resolve, 200));

function clickAt(time, y) {
    for (const type of ['pointerdown', 'pointerup']) sendAt(PointerEvent, type, time, y);
}

async function press(key, more = {}) {
    timeline.canvas.dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true, ...more}));
    await pause();
    settle();
}

/** Each text that the next frame draws, with its colour. */
function drawnTexts() {
    const texts = {};
    const original = CanvasRenderingContext2D.prototype.fillText;
    CanvasRenderingContext2D.prototype.fillText = function(words, ...place) {
        texts[words] = this.fillStyle;
        original.call(this, words, ...place);
    };
    timeline.draw();
    CanvasRenderingContext2D.prototype.fillText = original;
    return texts;
}

function countCanvasCalls(action) {
    let calls = 0;
    for (const name of ['fillRect', 'lineTo', 'fillText', 'bezierCurveTo']) {
        const original = CanvasRenderingContext2D.prototype[name];
        CanvasRenderingContext2D.prototype[name] = function(...given) {
            ++calls;
            original.apply(this, given);
        };
    }
    action();
    return calls;
}

/** Leaves only the results in the page, encoded so that dumping it does not change them. */
async function observe(steps) {
    const seen = {};
    if (timeline) timeline.draw();
    await steps(seen).catch(error => errors.push(error.stack));
    const bytes = new TextEncoder().encode(JSON.stringify({...seen, errors}));
    document.documentElement.textContent = `seen: ${bytes.join(' ')} end`;
}
