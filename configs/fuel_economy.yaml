# Multiple regression: a logarithm, a category, an interaction, and predictions.
title: What goes with fuel economy
subtitle: 32 cars tested by Motor Trend in 1974

datasets:
  cars:
    path: data/motors.csv
    columns:
      mpg: {label: fuel economy, unit: mpg}
      wt: {label: weight, unit: "1,000 lb"}
      hp: {label: power, unit: hp}
      gearbox: {label: gearbox}

analyses:
  size:
    type: regression
    y: mpg
    x: [wt, hp, gearbox]
    log: [mpg, hp]
    predict:
      - {wt: 3, hp: 120, gearbox: manual}
      - {wt: 5.2, hp: 60, gearbox: automatic}
  gearboxes:
    type: regression
    y: mpg
    x: [wt, gearbox]
    interactions: [[wt, gearbox]]
    solve: {mpg: 25, gearbox: manual}
