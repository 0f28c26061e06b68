title: Air quality in New York
subtitle: Daily readings from May to September 1973

datasets:
  days:
    path: data/airquality.csv
    columns:
      Ozone: {label: ozone, unit: ppb}
      Solar.R: {label: sunlight, unit: langleys}
      Wind: {label: wind speed, unit: mph}
      Temp: {label: temperature, unit: °F}
      Month: {label: month}

analyses:
  months:
    type: describe
    columns: [Ozone, Temp]
    group: Month
  weather:
    type: correlation
    title: Ozone and the weather
    columns: [Ozone, Solar.R, Wind, Temp]
    method: spearman
  heat:
    type: plot
    x: Temp
    y: Ozone
    group: Month
