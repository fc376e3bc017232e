// The mljs packages and tsne-js as an mlcanon target. `run` installs them and starts this file.
import { createHash } from "node:crypto";
import { createRequire } from "node:module";

import { DecisionTreeClassifier, DecisionTreeRegression } from "ml-cart";
import { Kernel } from "ml-kernel";
import { GaussianNB, MultinomialNB } from "ml-naivebayes";
import { PCA } from "ml-pca";
import LinearRegression from "ml-regression-multivariate-linear";
import SVM from "ml-svm";
import TSNE from "tsne-js";

import { implement, serve, Unsupported } from "../../templates/node/mlcanon.mjs";

// Each case starts its own stream, so that no answer depends on the cases before it.
function seeded(key) {
  let state = createHash("sha256").update(JSON.stringify(key)).digest().readUInt32BE();
  return () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

// For those that are wrong on ordinary small cases. Large ones are slow, and would tell no more.
const small = { large: false };

function requireAtMost(most, X) {
  if (X[0].length > most) throw new Unsupported(`it is too slow for more than ${most} features`);
}

// ml-kernel

const kernelOptions = {
  linear: () => ({}),
  polynomial: ({ gamma, coef0, degree }) => ({ scale: gamma, constant: coef0, degree }),
  rbf: ({ gamma }) => ({ sigma: Math.sqrt(0.5 / gamma) }),
};

for (const [kind, options] of Object.entries(kernelOptions)) {
  implement(`kernel.${kind}`, {}, (inputs) =>
    new Kernel(kind, options(inputs)).compute(inputs.X, inputs.Z).to2DArray(),
  );
}

// ml-svm. package.json holds two of its kernels at their last CommonJS releases: with the later
// ones that its version ranges allow, the polynomial kernel throws.

implement("svm.fit", small, (inputs) => {
  const { X, y, C, kernel, query } = inputs;
  const model = new SVM({
    C,
    kernel,
    kernelOptions: kernelOptions[kernel](inputs),
    whitening: false,
    alphaTol: -Infinity,
    tol: 1e-8,
    // A pass tries one random partner for each row, so ten idle passes can miss the useful one.
    maxPasses: 200,
    // Seeded from y alone, so that a failure survives while the other inputs are shrunk.
    random: seeded(y),
  });
  model.train(X, y);
  const alpha = y.map(() => 0);
  model.supportVectors().forEach((row, k) => (alpha[row] = model.alphas[k]));
  const [decision, labels] = [model.margin(query), model.predict(query)];
  return { alpha, w: model.W, b: model.b, decision, labels };
});

// ml-cart

for (const [label, Tree, criterion, output] of [
  ["classifier", DecisionTreeClassifier, "gini", "labels"],
  ["regression", DecisionTreeRegression, "squared_error", "predictions"],
]) {
  const options = { ...small, label, conventions: ["left is x < t"] };

  const grow = (inputs, maxDepth) => {
    if (inputs.criterion !== criterion) throw new Unsupported(`the criterion is ${criterion}`);
    const model = new Tree({ maxDepth, minNumSamples: 1, gainThreshold: 0 });
    model.train(inputs.X, inputs.y);
    return model;
  };

  implement("tree.best_split", options, (inputs) => {
    const { splitColumn: feature, splitValue: threshold, gain } = grow(inputs, 1).root;
    if (feature === undefined) throw new Unsupported("no split is sought where y is constant");
    // What a regression node calls its gain is the squared error that remains.
    return label === "classifier" ? { feature, threshold, gain } : { feature, threshold };
  });

  implement("tree.fit", options, (inputs) => {
    const model = grow(inputs, inputs.max_depth);
    const nodes = [model.root];
    for (const node of nodes) if (node.left) nodes.push(node.left, node.right);
    return {
      feature: nodes.map((node) => (node.left ? node.splitColumn : -1)),
      threshold: nodes.map((node) => (node.left ? node.splitValue : 0)),
      left: nodes.map((node) => nodes.indexOf(node.left)),
      right: nodes.map((node) => nodes.indexOf(node.right)),
      [output]: model.predict(inputs.query),
    };
  });
}

// ml-naivebayes

const gaussian = { ...small, conventions: ["divisor n-1"] };

implement("bayes.fit_gaussian", gaussian, ({ X, y, query }) => {
  const model = new GaussianNB();
  model.train(X, y);
  // For each class: the log prior, and then [1/(σ√2π), −2σ²] for each feature.
  const { means, calculateProbabilities: classes } = model.toJSON();
  return {
    priors: classes.map(([logPrior]) => Math.exp(logPrior)),
    means,
    variances: classes.map(([, ...features]) => features.map(([, divisor]) => divisor / -2)),
    labels: model.predict(query),
  };
});

implement("bayes.fit_multinomial", {}, ({ X, y, alpha, query }) => {
  if (alpha !== 1) throw new Unsupported("alpha is always 1");
  const model = new MultinomialNB();
  model.train(X, y);
  const { priorProbability, conditionalProbability } = model.toJSON();
  return {
    priors: priorProbability.to1DArray().map(Math.exp),
    feature_probabilities: conditionalProbability.to2DArray().map((row) => row.map(Math.exp)),
    labels: model.predict(query),
  };
});

// ml-pca

for (const method of ["SVD", "covarianceMatrix", "NIPALS"]) {
  const options = { label: method, ...(method === "NIPALS" && small) };

  implement("pca.fit", options, ({ X, dimensions, query }) => {
    requireAtMost(X.length > 10_000 ? 20 : 100, X);
    const model = new PCA(X, { method, nCompNIPALS: dimensions });
    const variances = model.getEigenvalues();
    if (variances.length < dimensions) throw new Unsupported("no more components than rows");
    return {
      mean: model.toJSON().means,
      components: model.getLoadings().to2DArray().slice(0, dimensions),
      variances: variances.slice(0, dimensions),
      projections: model.predict(query, { nComponents: dimensions }).to2DArray(),
    };
  });
}

// ml-regression-multivariate-linear

implement("linear.fit", {}, ({ X, y, query }) => {
  requireAtMost(100, X);
  const model = new LinearRegression(X, y.map((value) => [value]), { statistics: false });
  const weights = model.weights.flat();
  return {
    coef: weights.slice(0, -1),
    intercept: weights.at(-1),
    predictions: model.predict(query).flat(),
  };
});

// tsne-js

function embed(inputs, options) {
  const { X, perplexity } = inputs;
  Math.random = seeded(inputs.seed ?? 0); // tsne-js has no setting for it
  const model = new TSNE({ perplexity, learningRate: X.length / 4, ...options });
  model.init({ data: X, type: "dense" });
  const [cost] = model.run();
  const P = X.map((_, i) => X.map((_, j) => model.P.get(i, j)));
  return { P, embedding: model.getOutput(), cost };
}

// The search for a bandwidth stops within 1e-5 of the entropy, and has no setting for that.
implement("tsne.bandwidths", { ...small, tolerance: 1e-4 }, (inputs) => ({
  P: embed(inputs, { nIter: 1 }).P,
}));

// The cost is reported before the last step.
implement(
  "tsne.fit",
  { ...small, conventions: ["dimensions-1 degrees of freedom"], tolerance: 1e-3 },
  (inputs) => embed(inputs, { dim: inputs.dimensions }),
);

const require = createRequire(import.meta.url);
const installed = (name) => `${name} ${require(`./node_modules/${name}/package.json`).version}`;
serve("node", Object.keys(require("./package.json").dependencies).map(installed).join(", "));
