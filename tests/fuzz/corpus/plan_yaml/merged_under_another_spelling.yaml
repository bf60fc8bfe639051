tasks: [{id: a, run: x}, {<<: {needs: a, Title: t, Priority: 9}, id: b, deps: [], title: u, priority: ~, run: y}]
