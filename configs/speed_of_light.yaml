title: Michelson's speed of light
subtitle: One hundred measurements from 1879 against today's value

datasets:
  runs:
    path: data/michelson.csv
    columns:
      speed: {label: measured speed, unit: km/s}

analyses:
  measurements:
    type: describe
    title: The measurements
  bias:
    type: t_test
    title: Was the method biased?
    note: The metre is now defined so that light travels at exactly 299,792.458 km/s in a vacuum.
    y: speed
    mu: 299792.458
