"""The templates, styles and scripts of the HTML report, and what they are given."""
