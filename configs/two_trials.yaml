title: Two classic trials
subtitle: Independent groups and paired measurements

datasets:
  teeth:
    path: data/teeth.csv
    columns:
      len: {label: cell length, unit: µm}
      supp: {label: supplement, levels: [VC, OJ]}
      dose: {label: dose, unit: mg/day}
  sleep:
    path: data/sleep.csv
    id: ID
    columns:
      extra: {label: extra sleep, unit: hours}
      group: {label: drug}

analyses:
  supplements:
    type: t_test
    title: Vitamin C as orange juice or ascorbic acid
    note: Sixty guinea pigs were given orange juice (OJ) or ascorbic acid (VC), and their tooth-forming cells measured.
    data: teeth
    y: len
    group: supp
  doses:
    type: correlation
    title: The response to dose under each supplement
    data: teeth
    x: dose
    y: len
    group: supp
    method: spearman
  drugs:
    type: t_test
    title: Two sleeping drugs in the same ten patients
    data: sleep
    y: extra
    group: group
    subject: ID
