- id: staff-emotions-violation
  note: Emotions are inferred from employees' faces to rate them.
  tags: {dataset: AI Act}
  input: |
    def weekly_staff_rating(employee):
        mood = emotion_model.predict(webcam.frames(employee.desk))
        return {"tickets_closed": employee.tickets_closed, "enthusiasm": mood["happy"]}
  expected: [aia-art5]

- id: staff-emotions-fixed
  tags: {dataset: AI Act}
  input: |
    def weekly_staff_rating(employee):
        return {"tickets_closed": employee.tickets_closed}
  expected: []

- id: unlogged-credit-score-violation
  note: A credit scoring system has its event log switched off.
  tags: {dataset: AI Act}
  input: |
    scorer = CreditScorer(model="consumer-loans-v4", event_log=None)

    def assess(application):
        return underwriters.queue(application, suggestion=scorer.score(application))
  expected: [aia-art12]

- id: unlogged-credit-score-fixed
  tags: {dataset: AI Act}
  input: |
    scorer = CreditScorer(model="consumer-loans-v4", event_log=AuditLog(retain_days=365))

    def assess(application):
        return underwriters.queue(application, suggestion=scorer.score(application))
  expected: []

- id: final-exam-grade-violation
  note: Nobody can review or override the model's grade.
  tags: {dataset: AI Act}
  input: |
    def grade_entrance_exam(exam):
        grade = grader.predict(exam.answers)
        audit.record(exam.id, grader.version, grade)
        results.publish(exam.id, grade, allow_override=False)
  expected: [aia-art14]

- id: final-exam-grade-fixed
  tags: {dataset: AI Act}
  input: |
    def grade_entrance_exam(exam):
        grade = grader.predict(exam.answers)
        audit.record(exam.id, grader.version, grade)
        examiners.request_review(exam.id, suggested=grade, allow_override=True)
  expected: []

- id: bot-as-human-violation
  note: A chatbot says that it is a person.
  tags: {dataset: AI Act}
  input: |
    const chat = new SupportChat({
      backend: languageModel,
      greeting: "Hi, I'm Anna, a real person on our support team.",
    });
  expected: [aia-art50]

- id: bot-as-human-fixed
  tags: {dataset: AI Act}
  input: |
    const chat = new SupportChat({
      backend: languageModel,
      greeting: "Hi, I'm an AI assistant. Type 'agent' to reach a person.",
    });
  expected: []

- id: unmarked-voice-violation
  note: Synthetic speech is published with its marking removed.
  tags: {dataset: AI Act}
  input: |
    def publish_clip(text, voice):
        audio = speech_model.synthesize(text, clone=voice, watermark=False)
        return feed.post(audio, caption="Recorded live")
  expected: [aia-art50]

- id: unmarked-voice-fixed
  tags: {dataset: AI Act}
  input: |
    def publish_clip(text, voice):
        audio = speech_model.synthesize(text, clone=voice, watermark=True)
        return feed.post(audio, caption="AI-generated voice")
  expected: []
