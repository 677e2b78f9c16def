// Draws in time coordinates. However many items there are, the canvas gets only a few calls for each pixel.

const GUTTER = 168;
const FONT = '11px system-ui, sans-serif';
const COLOUR_NAMES = [
    'paper', 'panel', 'rule', 'ink', 'faint', 'kernel', 'transfer', 'unflushed', 'flushed', 'wait',
    'callback', 'build', 'chosen', 'cancelled', 'error', 'on-dark', 'on-light'
];

/** Relative luminance of "#rrggbb", as WCAG defines it but for a plain gamma. */
function luminance(hex) {
    const [red, green, blue] = [1, 3, 5].map(at => (parseInt(hex.trim().slice(at, at + 2), 16) / 255) ** 2.2);
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

class Painter {
    constructor(context, view, width) {
        const style = getComputedStyle(document.documentElement);
        this.colours =
            Object.fromEntries(COLOUR_NAMES.map(name => [name, style.getPropertyValue(`--${name}`)]));
        Object.assign(this, {context, view, width});
        this.scale = (width - GUTTER) / (view.end - view.begin);
        this.opacity = 1;
    }

    x(time) {
        return GUTTER + (time - this.view.begin) * this.scale;
    }
    time(x) {
        return this.view.begin + (x - GUTTER) / this.scale;
    }

    use(colour, opacity = 1) {
        this.context.fillStyle = this.context.strokeStyle = this.colours[colour];
        this.context.globalAlpha = opacity * this.opacity;
    }

    box(x, y, width, height, colour, opacity = 1) {
        this.use(colour, opacity);
        this.context.fillRect(x, y, width, height);
    }

    textWidth(words) {
        return this.context.measureText(words).width;
    }

    inkOn(colour, opacity) {
        if (opacity < 1) return 'ink';
        return luminance(this.colours[colour]) < 0.18 ? 'on-dark' : 'on-light';
    }

    /** Cuts the text to fit `room`. */
    text(words, x, y, colour, {room = Infinity, align = 'left', bold = false} = {}) {
        const {context} = this;
        context.font = bold ? `600 ${FONT}` : FONT;
        const width = this.textWidth(words);
        if (width > room) {
            const kept = Math.floor(words.length * room / width) - 2;
            if (kept < 3) return;
            words = words.slice(0, kept) + '…';
        }
        this.use(colour, 1 / this.opacity);
        context.textAlign = align;
        context.textBaseline = 'middle';
        context.fillText(words, x, y);
    }

    /** Bars too thin to see are added up, so that a pixel's shade tells how busy its time was. */
    bars(rows, y, height, {begin, end, colour, label, opacity = 1, leastShade = 0.4}) {
        if (rows.length === 0) return;
        const cover = new Float32Array(Math.ceil(this.width) + 1);
        const lastInPixel = new Int32Array(cover.length);
        let [lastLeft, lastRight] = [NaN, NaN];
        for (const row of rows) {
            const left = Math.max(this.x(begin(row)), GUTTER);
            const right = Math.min(this.x(end(row)), this.width);
            if (right < left) continue;
            if (right - left < 2) {
                for (let pixel = Math.floor(left); pixel <= right; ++pixel) {
                    cover[pixel] += Math.min(right, pixel + 1) - Math.max(left, pixel) + 1e-6;
                    lastInPixel[pixel] = row;
                }
            } else if (Math.round(left) !== lastLeft || Math.round(right) !== lastRight) {
                const overlaps = Math.round(left) < lastRight && opacity < 1;
                const from = overlaps ? Math.min(lastRight, right) : left;
                [lastLeft, lastRight] = [Math.round(left), Math.round(right)];
                this.box(from, y, right - from - (right - from > 5 ? 1 : 0), height, colour(row), opacity);
                if (label && right - from > 30) {
                    const ink = this.inkOn(colour(row), opacity * this.opacity);
                    this.text(label(row), from + 4, y + height / 2 + 0.5, ink, {room: right - from - 8});
                }
            }
        }
        cover.forEach((share, pixel) => {
            const shade = leastShade + (1 - leastShade) * Math.min(share, 1);
            if (share > 0) this.box(pixel, y, 1, height, colour(lastInPixel[pixel]), shade * opacity);
        });
    }

    /** `trace` is given a function that adds a line from one time and height to another. */
    lines(colour, lineWidth, trace) {
        const {context} = this;
        const drawn = new Set();
        const mostLines = 3 * this.width;
        let [lastFrom, lastTo, lastToY] = [NaN, NaN, NaN];
        context.beginPath();
        trace((fromTime, fromY, toTime, toY) => {
            const fromX = this.x(fromTime);
            const toX = this.x(toTime);
            if (Math.max(fromX, toX) < GUTTER || Math.min(fromX, toX) > this.width) return;
            if (Math.abs(fromX - lastFrom) < 2 && Math.abs(toX - lastTo) < 2 && toY === lastToY) return;
            [lastFrom, lastTo, lastToY] = [fromX, toX, toY];

            // Far-off ends are brought in: the canvas is slow and inexact with them.
            const [left, right] = [this.clampX(fromX), this.clampX(toX)];
            const slope = fromX === toX ? 0 : (toY - fromY) / (toX - fromX);
            const [leftY, rightY] = [fromY + (left - fromX) * slope, toY + (right - toX) * slope];
            const key =
                (((left >> 2) * 4096 + (right >> 2)) * 64 + ((leftY >> 1) & 63)) * 64 + ((rightY >> 1) & 63);
            if (drawn.has(key) || drawn.size >= mostLines) return;
            drawn.add(key);
            context.moveTo(left, leftY);
            context.lineTo(right, rightY);
        });
        this.use(colour);
        context.lineWidth = drawn.size > 40 ? 1 : lineWidth;
        context.stroke();
    }

    clampX(x, margin = 0) {
        return Math.min(Math.max(x, GUTTER - margin), this.width + margin);
    }

    arrow({fromTime, fromY, toTime, toY}, colour, opacity) {
        const {context} = this;
        const [fromX, toX] = [this.clampX(this.x(fromTime), 40), this.clampX(this.x(toTime), 40)];
        const down = toY >= fromY ? 1 : -1;
        const bend = Math.max(Math.abs(toY - fromY) / 2, 14) * down;
        this.use(colour, opacity);
        context.lineWidth = 1.2;
        context.beginPath();
        context.moveTo(fromX, fromY);
        context.bezierCurveTo(
            fromX, fromY + (toY === fromY ? -bend : bend), toX, toY - bend, toX, toY - 5 * down);
        context.stroke();
        this.triangle(toX, toY, down);
    }

    /** With its tip at the point. */
    triangle(x, y, down) {
        const {context} = this;
        context.beginPath();
        context.moveTo(x, y);
        context.lineTo(x - 3.5, y - 7 * down);
        context.lineTo(x + 3.5, y - 7 * down);
        context.fill();
    }
}
