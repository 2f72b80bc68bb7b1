version: 1
name: Route planner
corpus: ../../corpus/ranked/trips.jsonl
detector: {python: "planner:plan"}
scoring:
  constraints: {step_free: "planner:step_free"}
statistics: {ks: [1, 5], prefix_depths: [1, 2]}
gates:
  valid_rate: {min: 95%}
  top_1: {min: 50%}
  top_5: {min: 90%}
  prefix_1_top_1: {min: 65%}
  top_5@step_free: {min: 70%}
  corpus_size: {min: 30}
  trivial_passes: {max: 0}
known_failures:
  museum-library: The station is closed and the planner knows no walks, so none of its routes is valid.
  castle-quarry: The expected route has five rides, and the planner stops at four.
