version: 1
name: Personal data finder
corpus:
  path: ../../corpus/personal-data/entities.csv
  fields:
    id: id
    input: text
    expected: {label: label, start: start, end: end}
  blank: clean
detector:
  python: "personal_data:detect"
scoring:
  match: overlap
  min_overlap: 75%
gates:
  precision: {min: 90%}
  recall: {min: 80%}
  cover_recall: {min: 80%}
  weakest label: {metric: recall, each: label, min: 75%}
  corpus_size: {min: 40}
  determinism: {runs: 2}
  invariance: {under: [nbsp, spaces, padding], max: 0%}
  trivial_passes: {max: 0}
known_failures:
  email-spelt-out: The address is written in words.
  phone-no-separators: Ten bare digits are not taken for a phone number.
  iban-lower-case: The pattern wants capitals.
  card-then-expiry: The expiry month is read as part of the number, so the checksum fails.
  clean-image-name: The file's name has the shape of an address.
  clean-product-code: The code's digits pass the Luhn check by chance.
  clean-part-number: The part number has the shape of a phone number.
