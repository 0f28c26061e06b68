# Analysis of variance: two factors between subjects, and a mixed design.
title: Two experiments on growth

datasets:
  teeth:
    path: data/teeth.csv
    columns:
      len: {label: cell length}
      supp: {label: source of vitamin C}
      dose: {label: dose, unit: mg a day}
  plants:
    path: data/plants.csv
    id: [Plant, conc]
    columns:
      uptake: {label: CO₂ uptake, unit: µmol/m²s}
      conc: {label: concentration, unit: mL/L}
      Type: {label: origin}

analyses:
  doses: {type: anova, data: teeth, y: len, between: dose, matters: 3}
  sources: {type: anova, data: teeth, y: len, between: [supp, dose]}
  uptake: {type: anova, data: plants, y: uptake, between: Type, within: conc, subject: Plant}
