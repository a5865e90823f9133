// Running GRAPHS on one observation. Each operation is prepared once, and returns the function that runs it.

const product = (numbers) => numbers.reduce((total, each) => total * each, 1);
const tensor = (shape, data = new Float64Array(product(shape))) => ({ shape, data });

/** The sizes before, along and after an axis. */
function around({ shape }, axis) {
  const at = axis < 0 ? axis + shape.length : axis;
  return [product(shape.slice(0, at)), shape[at], product(shape.slice(at + 1))];
}

/** For each element of `out`, the element of `input` that is broadcast to it. */
function broadcast(input, out) {
  return Int32Array.from(out.data, (_, rest) => {
    let index = 0;
    for (let back = 1, stride = 1; back <= input.shape.length; back++) {
      const size = out.shape[out.shape.length - back];
      const own = input.shape[input.shape.length - back];
      index += ((rest % size) % own) * stride;
      rest = Math.floor(rest / size);
      stride *= own;
    }
    return index;
  });
}

const unary = (apply) => ({ data }, [input]) => () => {
  for (let at = 0; at < data.length; at++) data[at] = apply(input.data[at]);
};

// Each operation brings its own loop: a shared one that called back would be several times slower.
const binary = (loop) => (out, [left, right]) => {
  const [fromLeft, fromRight] = [broadcast(left, out), broadcast(right, out)];
  return () => loop(out.data, left.data, right.data, fromLeft, fromRight);
};

const reduction = (start, apply) => ({ data }, [input], { axis }) => {
  const [, count, after] = around(input, axis);
  return () => {
    for (let at = 0; at < data.length; at++) {
      const first = (at - (at % after)) * count + (at % after);
      data[at] = start;
      for (let each = 0; each < count; each++) data[at] = apply(data[at], input.data[first + each * after], count);
    }
  };
};

function gather({ data }, [input], { indexes, axis }) {
  const [, count, after] = around(input, axis);
  const chosen = [indexes].flat(Infinity).map((index) => (index + count) % count);
  const from = Int32Array.from(data, (_, at) => {
    const row = Math.floor(at / after);
    return (Math.floor(row / chosen.length) * count + chosen[row % chosen.length]) * after + (at % after);
  });
  return () => {
    for (let at = 0; at < data.length; at++) data[at] = input.data[from[at]];
  };
}

function slice(out, [input], { start, stop, axis }) {
  const indexes = [...Array(around(input, axis)[1]).keys()].slice(start, stop);
  return gather(out, [input], { indexes, axis });
}

function concat(out, parts, { axis }) {
  const [rows] = around(out, axis);
  return () => {
    for (let row = 0, at = 0; row < rows; row++) {
      for (const { data } of parts) {
        const width = data.length / rows;
        for (let each = 0; each < width; each++) out.data[at++] = data[row * width + each];
      }
    }
  };
}

function matMul(out, [left, right]) {
  const inner = left.shape[left.shape.length - 1];
  const columns = right.shape.length > 1 ? right.shape[right.shape.length - 1] : 1;
  const rows = left.shape.length > 1 ? left.shape[left.shape.length - 2] : 1;
  const stack = (of) => tensor(of.shape.slice(0, -2));
  const matrices = right.shape.length > 1 ? stack(out) : stack(left);
  const [fromLeft, fromRight] = [broadcast(stack(left), matrices), broadcast(stack(right), matrices)];
  const [data, a, b] = [out.data, left.data, right.data];
  return () => {
    data.fill(0);
    for (let row = 0; row * columns < data.length; row++) {
      const matrix = Math.floor(row / rows);
      const [to, first] = [row * columns, (fromLeft[matrix] * rows + (row % rows)) * inner];
      for (let each = 0; each < inner; each++) {
        const factor = a[first + each];
        if (factor === 0) continue;
        const from = (fromRight[matrix] * inner + each) * columns;
        for (let column = 0; column < columns; column++) data[to + column] += factor * b[from + column];
      }
    }
  };
}

/** Along the last axis. */
function softmax({ data }, [input]) {
  const [, count] = around(input, -1);
  return () => {
    for (let first = 0; first < data.length; first += count) {
      let [most, total] = [-Infinity, 0];
      for (let at = first; at < first + count; at++) most = Math.max(most, input.data[at]);
      for (let at = first; at < first + count; at++) total += data[at] = Math.exp(input.data[at] - most);
      for (let at = first; at < first + count; at++) data[at] /= total;
    }
  };
}

const reshape = (out, [input]) => () => out.data.set(input.data);

const OPERATIONS = {
  Add: binary((out, a, b, i, j) => { for (let at = 0; at < out.length; at++) out[at] = a[i[at]] + b[j[at]]; }),
  Sub: binary((out, a, b, i, j) => { for (let at = 0; at < out.length; at++) out[at] = a[i[at]] - b[j[at]]; }),
  Mul: binary((out, a, b, i, j) => { for (let at = 0; at < out.length; at++) out[at] = a[i[at]] * b[j[at]]; }),
  Div: binary((out, a, b, i, j) => { for (let at = 0; at < out.length; at++) out[at] = a[i[at]] / b[j[at]]; }),
  Min: binary((out, a, b, i, j) => { for (let at = 0; at < out.length; at++) out[at] = Math.min(a[i[at]], b[j[at]]); }),
  Max: binary((out, a, b, i, j) => { for (let at = 0; at < out.length; at++) out[at] = Math.max(a[i[at]], b[j[at]]); }),
  Equal: binary((out, a, b, i, j) => { for (let at = 0; at < out.length; at++) out[at] = +(a[i[at]] === b[j[at]]); }),
  MatMul: matMul,
  Relu: unary((a) => Math.max(a, 0)),
  Tanh: unary(Math.tanh),
  Sigmoid: unary((a) => 1 / (1 + Math.exp(-a))),
  Softmax: softmax,
  ReduceSum: reduction(0, (total, each) => total + each),
  ReduceMean: reduction(0, (total, each, count) => total + each / count),
  ReduceProd: reduction(1, (total, each) => total * each),
  ReduceMin: reduction(Infinity, (least, each) => Math.min(least, each)),
  Concat: concat,
  Squeeze: reshape,
  Unsqueeze: reshape,
  Slice: slice,
  Gather: gather,
  Lookup: ({ data }, [table, indexes]) => () => {
    for (let at = 0; at < data.length; at++) data[at] = table.data[indexes.data[at]];
  },
};

/** A constant from a list, or from base 64 that holds two bytes or four for each float. */
function unpack([shape, stored]) {
  if (typeof stored !== "string") return tensor(shape, Float64Array.from(stored));
  const [text, { data }] = [atob(stored), tensor(shape)];
  const bytes = new DataView(new ArrayBuffer(text.length));
  for (let at = 0; at < text.length; at++) bytes.setUint8(at, text.charCodeAt(at));
  for (let at = 0; at < data.length; at++) {
    data[at] = text.length === 4 * data.length ? bytes.getFloat32(4 * at) : fromHalf(bytes.getUint16(2 * at));
  }
  return tensor(shape, data);
}

const HALF_STEPS = Array.from({ length: 32 }, (_, exponent) => 2 ** (Math.max(exponent, 1) - 25));
const fromHalf = (bits) => (bits >> 15 ? -1 : 1) * HALF_STEPS[(bits >> 10) & 31] * ((bits & 1023) + (bits & 0x7c00 ? 1024 : 0));

/** The function, asked only once for each key. */
function remembered(compute, keyOf = (first) => first) {
  const known = new Map();
  return (...given) => {
    const key = keyOf(...given);
    if (!known.has(key)) known.set(key, compute(...given));
    return known.get(key);
  };
}

const constantAt = remembered((part) => unpack(GRAPHS.parts[part]));

/** For a number of players: from an observation and a `ruleVector` to the outputs, which the next call overwrites. */
const networkFor = remembered((players) => {
  const graph = GRAPHS.byPlayers[players];
  const tensors = [...graph.inputs.map((shape) => tensor(shape)), ...graph.constants.map((part) => constantAt(part))];
  const before = tensors.length;
  const steps = graph.steps.map(([shape, kind, ...inputs]) => {
    const [[operation, attributes], out] = [GRAPHS.parts[kind], tensor(GRAPHS.parts[shape])];
    tensors.push(out);
    return OPERATIONS[operation](out, inputs.map((at) => tensors[at]), attributes);
  });
  const outputs = Object.fromEntries(Object.entries(graph.outputs).map(([name, at]) => [name, tensors[at].data]));
  const stepsFor = remembered((output) => {
    const needed = new Set([graph.outputs[output]]);
    for (const at of needed) graph.steps[at - before]?.slice(2).forEach((input) => needed.add(input));
    return steps.filter((_, at) => !output || needed.has(before + at));
  });
  return (observation, vector, onlyOutput) => {
    tensors[0].data.set(observation);
    tensors[1].data.set(vector);
    for (const step of stepsFor(onlyOutput)) step();
    return outputs;
  };
});
