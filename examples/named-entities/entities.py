"""A transformers pipeline, whose output evalgate reads as it is."""

from transformers import pipeline

detect = pipeline("token-classification", model="dslim/bert-base-NER", aggregation_strategy="first")
