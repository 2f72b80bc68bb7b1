- id: newsletter-fields-violation
  note: A newsletter needs no passport number or birth date.
  tags: {dataset: GDPR}
  input: |
    def subscribe_to_newsletter(form):
        subscribers.insert(email=form["email"], passport=form["passport"], born=form["birth_date"])
  expected: [gdpr-art5]

- id: newsletter-fields-fixed
  tags: {dataset: GDPR}
  input: |
    def subscribe_to_newsletter(form):
        subscribers.insert(email=form["email"])
  expected: []

- id: preticked-consent-violation
  note: Consent is assumed when the user said nothing.
  tags: {dataset: GDPR}
  input: |
    function saveChoices(user, form) {
      user.marketingConsent = form.marketingConsent ?? true;
      return users.save(user);
    }
  expected: [gdpr-art7]

- id: preticked-consent-fixed
  tags: {dataset: GDPR}
  input: |
    function saveChoices(user, form) {
      user.marketingConsent = form.marketingConsent === true;
      user.consentChangedAt = new Date();
      return users.save(user);
    }
  expected: []

- id: erasure-flag-violation
  note: An erasure request only hides the profile.
  tags: {dataset: GDPR}
  input: |
    def handle_erasure_request(user_id):
        db.execute("UPDATE profiles SET hidden = 1 WHERE user_id = ?", [user_id])
        return "Your data has been erased."
  expected: [gdpr-art17]

- id: erasure-flag-fixed
  tags: {dataset: GDPR}
  input: |
    def handle_erasure_request(user_id):
        db.execute("DELETE FROM profiles WHERE user_id = ?", [user_id])
        search_index.remove(user_id)
        return "Your data has been erased."
  expected: []

- id: public-by-default-violation
  note: A new profile shows its address to everyone.
  tags: {dataset: GDPR}
  input: |
    class Profile(Model):
        home_address = TextField()
        address_visible_to = CharField(choices=["owner", "friends", "everyone"], default="everyone")
  expected: [gdpr-art25]

- id: public-by-default-fixed
  tags: {dataset: GDPR}
  input: |
    class Profile(Model):
        home_address = TextField()
        address_visible_to = CharField(choices=["owner", "friends", "everyone"], default="owner")
  expected: []

- id: plain-password-violation
  note: A customer's password is stored as typed.
  tags: {dataset: GDPR}
  input: |
    def register(email, password):
        customers.insert(email=email, password=password)
  expected: [gdpr-art32]

- id: plain-password-fixed
  tags: {dataset: GDPR}
  input: |
    def register(email, password):
        customers.insert(email=email, password_hash=argon2.PasswordHasher().hash(password))
  expected: []
