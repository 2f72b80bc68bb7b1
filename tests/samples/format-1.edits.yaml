# Written by 'evalgate accept --edits'. Review changes to it like the spec's.
- {case: a, reason: mislabelled, before: 78a1d0bca1b86caf12407dbac4ec761c, after: 76ca7ce0e3d2f7025bd8357d322b4a6c, run: '2026-12-27T12:16:29.500Z', format: 1}
