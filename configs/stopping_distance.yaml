title: Stopping distances
subtitle: Fifty cars of the 1920s

datasets:
  cars:
    path: data/cars.csv
    columns:
      speed: {label: speed, unit: mph}
      dist: {label: stopping distance, unit: ft}

analyses:
  link:
    type: correlation
    x: speed
    y: dist
    method: [pearson, spearman, kendall]
    bootstrap: bca
    rho0: 0.7
  model:
    type: regression
    y: dist
    x: speed
    predict: [{speed: 15}, {speed: 21}]
    solve: {dist: 50}
    matters: {speed: 2}
  proportions:
    type: regression
    title: The same on logarithmic scales
    y: dist
    x: speed
    log: [dist, speed]
    standard_errors: hc3
