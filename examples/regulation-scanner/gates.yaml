version: 1
name: Regulation scanner
corpus: ../../corpus/regulation-scanner

detector:
  gguf: &model hf://Qwen/Qwen2.5-Coder-7B-Instruct-GGUF/qwen2.5-coder-7b-instruct-q4_k_m.gguf
  prompt: |
    Which requirements does this code visibly break? Answer in JSON with a list "findings", empty if there are none.

    {input}
  context: 2048
  max_tokens: 400
  by: dataset
  variants:
    GDPR: &gdpr
      # lora: adapters/gdpr.gguf
      labels: [gdpr-art5, gdpr-art7, gdpr-art17, gdpr-art22, gdpr-art25, gdpr-art32]
      system: |
        You review code against the GDPR. Give each finding a label and a one-sentence message.
        gdpr-art5: collects or keeps more personal data than its purpose needs.
        gdpr-art7: assumes consent, or does not let it be withdrawn.
        gdpr-art17: does not erase personal data on request.
        gdpr-art22: makes a significant decision about a person by automated means alone.
        gdpr-art25: exposes personal data by default.
        gdpr-art32: stores, sends or serves personal data without suitable security.
    AI Act: &ai-act
      # lora: adapters/ai-act.gguf
      labels: [aia-art5, aia-art12, aia-art14, aia-art50]
      system: |
        You review code against the EU AI Act. Give each finding a label and a one-sentence message.
        aia-art5: a prohibited practice, such as social scoring or emotion recognition at work.
        aia-art12: a high-risk system (credit, hiring, education) keeps no log of events.
        aia-art14: no person can oversee or override a high-risk system.
        aia-art50: people are not told that they are talking to an AI, or that content is synthetic.
    CRA: &cra
      # lora: adapters/cra.gguf
      labels: [cra-defaults, cra-access, cra-confidentiality, cra-integrity, cra-surface]
      system: |
        You review a product's code against Annex I of the Cyber Resilience Act. Give each finding a label
        and a one-sentence message.
        cra-defaults: ships with an insecure configuration, such as a shared password.
        cra-access: does not prevent unauthorised access.
        cra-confidentiality: stores or sends sensitive data without encryption.
        cra-integrity: accepts programs, commands or settings that may have been tampered with.
        cra-surface: exposes interfaces that the product does not need.
    Combined: [*gdpr, *ai-act, *cra]

validator:
  gguf: *model
  context: 2048
  system: You check a compliance scanner's findings. Answer yes only if the code itself shows the problem.
  prompt: |
    Code:
    {input}
    Finding: {finding.label}: {finding.message}

    Is the finding correct? Answer yes or no.
  choices: {"yes": true, "no": false}

# Targets, not measurements.
gates:
  precision: {min: 80%}
  recall: {min: 80%}
  false_positive_rate: {max: 15%}
  precision in each dataset: {metric: precision, each: dataset, min: 70%}
  recall in each dataset: {metric: recall, each: dataset, min: 60%}
  corpus_size: {min: 40}
  trivial_passes: {max: 0}
