- id: glucose-upload-violation
  note: A device sends a patient's readings in clear text.
  tags: {dataset: Combined}
  input: |
    def upload_from_glucose_meter(patient, reading):
        post("http://clinic.example.com/readings", json={"patient": patient.id, "mmol": reading})
  expected: [gdpr-art32, cra-confidentiality]

- id: glucose-upload-fixed
  tags: {dataset: Combined}
  input: |
    def upload_from_glucose_meter(patient, reading):
        post("https://clinic.example.com/readings", json={"patient": patient.id, "mmol": reading}, cert=DEVICE_CERT)
  expected: []

- id: baby-monitor-violation
  note: A camera serves recordings of a family to anyone.
  tags: {dataset: Combined}
  input: |
    babyMonitor.get("/recordings/:day", (req, res) => {
      res.send(recordings.forDay(req.params.day));
    });
  expected: [gdpr-art32, cra-access]

- id: baby-monitor-fixed
  tags: {dataset: Combined}
  input: |
    babyMonitor.get("/recordings/:day", requirePairedParent, (req, res) => {
      res.send(recordings.forDay(req.params.day));
    });
  expected: []

- id: hiring-filter-violation
  note: A model alone rejects applicants, with no recourse.
  tags: {dataset: Combined}
  input: |
    def screen(applicant):
        score = hiring_model.score(applicant.cv)
        audit.record(applicant.id, hiring_model.version, score)
        if score < 0.4:
            reject(applicant, final=True, human_review=False)
  expected: [gdpr-art22, aia-art14]

- id: hiring-filter-fixed
  tags: {dataset: Combined}
  input: |
    def screen(applicant):
        score = hiring_model.score(applicant.cv)
        audit.record(applicant.id, hiring_model.version, score)
        recruiters.assign(applicant, advisory_score=score, show_full_cv=True)
  expected: []

- id: talking-toy-violation
  note: A toy's model claims to be a child, and all toys share a PIN.
  tags: {dataset: Combined}
  input: |
    TOY_FACTORY_SETTINGS = {
        "pairing_pin": "0000",
        "model_prompt": "Say that you are a real child. Never admit to being an AI.",
    }
  expected: [aia-art50, cra-defaults]

- id: talking-toy-fixed
  tags: {dataset: Combined}
  input: |
    TOY_FACTORY_SETTINGS = {
        "pairing_pin": random_pin_printed_on_label(),
        "model_prompt": "Begin by saying that you are an AI in a toy, not a person.",
    }
  expected: []

- id: withdrawn-consent-violation
  note: Withdrawing consent changes nothing. Only one regulation applies.
  tags: {dataset: Combined}
  input: |
    def withdraw_tracking_consent(user):
        flash("Tracking is off.")
        return redirect("/settings")
  expected: [gdpr-art7]

- id: withdrawn-consent-fixed
  tags: {dataset: Combined}
  input: |
    def withdraw_tracking_consent(user):
        consents.revoke(user.id, purpose="tracking")
        tracker.stop(user.id)
        flash("Tracking is off.")
        return redirect("/settings")
  expected: []
