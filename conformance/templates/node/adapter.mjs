// An adapter for mlcanon. Replace the bodies with calls to your library, and add other ids.
// `mlcanon list` names the ids, and `mlcanon show ID` gives the inputs, outputs and conventions
// of one. mlcanon.mjs lists the options of `implement`, and says how to decline a case.
import { implement, serve } from "./mlcanon.mjs";

function squaredDistance(x, z) {
  let sum = 0;
  for (let j = 0; j < x.length; j++) sum += (x[j] - z[j]) * (x[j] - z[j]);
  return sum;
}

function nearest(x, centers) {
  const distances = centers.map((center) => squaredDistance(x, center));
  return distances.indexOf(Math.min(...distances));
}

// A formula returns its value. Arrays are nested, rows first.
implement("kernel.rbf", {}, ({ X, Z, gamma }) =>
  X.map((x) => Z.map((z) => Math.exp(-gamma * squaredDistance(x, z)))),
);

// A problem returns any of its outputs, by name. Listing an optional input has it tested.
implement("kmeans.fit", { inputs: ["sample_weight"] }, ({ X, centers, query, sample_weight }) => {
  const weights = sample_weight ?? X.map(() => 1);
  let assignment = [];
  for (let step = 0; step < 1000; step++) {
    const previous = assignment;
    assignment = X.map((x) => nearest(x, centers));
    if (assignment.every((k, i) => k === previous[i])) break;
    const sums = centers.map((center) => new Float64Array(center.length));
    const totals = new Float64Array(centers.length);
    assignment.forEach((k, i) => {
      for (let j = 0; j < X[i].length; j++) sums[k][j] += weights[i] * X[i][j];
      totals[k] += weights[i];
    });
    centers = centers.map((old, k) => old.map((x, j) => (totals[k] ? sums[k][j] / totals[k] : x)));
  }
  return { centers, assignment, labels: query.map((x) => nearest(x, centers)) };
});

serve("mylib", "0.1");
