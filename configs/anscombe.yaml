title: Anscombe's quartet
subtitle: Four data sets with the same regression line, and four different stories

datasets:
  quartet: data/anscombe.csv

analyses:
  first: {type: regression, title: First set, y: y1, x: x1}
  second: {type: regression, title: Second set, y: y2, x: x2}
  third: {type: regression, title: Third set, y: y3, x: x3}
  fourth: {type: regression, title: Fourth set, y: y4, x: x4}
