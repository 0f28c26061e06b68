title: Sales at {{ batch.site }}
datasets:
  d: {path: rows.csv, time: day, where: x > -5}
analyses:
  model: {type: regression, y: y, x: x}
batch: {by: site}
output: {formats: html, detail: brief}
schedule: {cron: "0 7 * * MON", timezone: Europe/Berlin}
deliver:
  - email: {from: Reports <reports@example.org>, to: [boss@example.org, {column: manager}]}
  - email: {from: reports@example.org, to: analyst@example.org}
    when: failed
