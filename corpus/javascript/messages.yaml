- id: title-names-other-host
  input: "Sign in at [https://example.com/login](https://portal.test/login) to keep your mailbox."
  expected: [disguised]
- id: host-as-user-name
  input: "Your payslip is ready: https://example.com@payroll.test/slip"
  expected: [disguised]
- id: title-hides-address
  input: "Reset it here: [https://id.example.com](http://203.0.113.9/reset)"
  expected: [disguised, bare-address]
- id: html-anchor
  input: '<a href="https://billing.test/pay">https://example.com/invoices</a> is overdue.'
  expected: [disguised]
- id: parcel-address
  input: "We missed you. Book a new delivery at http://198.51.100.24/parcel."
  expected: [bare-address]
- id: address-with-port
  input: "Voicemail waiting (http://192.0.2.77:8080/listen)"
  expected: [bare-address]
- id: ipv6-address
  input: "Shared with you: http://[2001:db8::15]/budget"
  expected: [bare-address]
- id: hexadecimal-address
  input: "Claim the refund on http://0xC0000221/refund today"
  expected: [bare-address]
- id: own-domain-as-subdomain
  input: "Unusual sign-in. Confirm at https://example.com.verify.test/session"
  expected: [lookalike]
- id: own-domain-with-hyphen
  input: "IT here, please enrol again: https://example-com.test/mfa"
  expected: [lookalike]
- id: cyrillic-letter
  input: "New holiday policy: https://ex\u0430mple.test/policy"
  expected: [lookalike]
- id: upper-case-link
  input: "FINAL NOTICE HTTPS://EXAMPLE.COM.ACCOUNTS.TEST/PAY"
  expected: [lookalike]
- id: digit-for-letter
  input: "Your password expires tonight, renew at https://examp1e.test/renew"
  expected: [lookalike]
- id: double-extension
  input: "Invoice attached: https://files.test/invoice.pdf.exe"
  expected: [executable]
- id: installer-with-query
  input: "Install the meeting plug-in first, https://meet.test/plugin.msi?room=12"
  expected: [executable]
- id: app-from-address
  input: "Track the courier with our app http://203.0.113.80/track.apk"
  expected: [bare-address, executable]
- id: second-link-is-risky
  input: "Agenda: https://example.com/agenda and photos: https://album.test/party.scr"
  expected: [executable]
- id: no-link
  input: "Lunch at noon?"
  expected: []
- id: own-site
  input: "The handbook moved to https://example.com/handbook."
  expected: []
- id: own-subdomain
  input: "Is https://status.example.com down for you too?"
  expected: []
- id: other-site
  input: "Good article on indexes: https://example.org/blog/b-trees"
  expected: []
- id: title-matches-target
  input: "See [https://example.com/docs](https://example.com/docs/start)."
  expected: []
- id: title-in-words
  input: "I have updated [the roadmap](https://example.com/roadmap)."
  expected: []
- id: at-sign-in-path
  input: "She posts at https://social.example/@ada.writes"
  expected: []
- id: version-in-path
  input: "Release notes: https://example.org/releases/192.0.2.1"
  expected: []
- id: address-without-link
  input: "The printer is 192.0.2.40 if the driver asks."
  expected: []
- id: own-installer
  input: "The VPN client is at https://downloads.example.com/vpn.msi"
  expected: []
- id: executable-in-query
  input: "This explains the crash: https://example.org/search?q=setup.exe"
  expected: []
- id: own-domain-in-path
  input: "Our uptime according to https://monitor.example/sites/example.com"
  expected: []
- id: german-bookshop
  input: "I ordered it from https://bücher.example/katalog"
  expected: []
