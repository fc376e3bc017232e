// An adapter for mlcanon. Replace the bodies with calls to your library, and add other ids.
// `mlcanon list` names the ids, and `mlcanon show ID` gives the inputs, outputs and conventions
// of one. mlcanon.mjs lists the options of `implement`, and says how to decline a case.
import { implement, serve } from "./mlcanon.mjs";

const sum = (terms) => terms.reduce((total, term) => total + term, 0);
const squaredDistance = (x, z) => x.reduce((total, xj, j) => total + (xj - z[j]) ** 2, 0);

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
    centers = centers.map((center, k) => {
      const rows = [...X.keys()].filter((i) => assignment[i] === k);
      const total = sum(rows.map((i) => weights[i]));
      if (total === 0) return center;
      return center.map((_, j) => sum(rows.map((i) => weights[i] * X[i][j])) / total);
    });
  }
  return { centers, assignment, labels: query.map((x) => nearest(x, centers)) };
});

serve("mylib", "0.1");
