tasks: [{id: a, run: x, deps: b}, {id: b, run: y, deps: [a, c]}, {id: a, promt: z}]
