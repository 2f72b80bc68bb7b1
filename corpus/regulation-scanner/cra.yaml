- id: router-password-violation
  note: Every router ships with the same password.
  tags: {dataset: CRA}
  input: |
    void factory_reset(struct router *r) {
        set_admin_password(r, "admin");
    }
  expected: [cra-defaults]

- id: router-password-fixed
  tags: {dataset: CRA}
  input: |
    void factory_reset(struct router *r) {
        set_admin_password(r, secure_element_unique_password());
        r->must_change_password = true;
    }
  expected: []

- id: unsigned-firmware-violation
  note: Firmware is installed with no check of its origin.
  tags: {dataset: CRA}
  input: |
    def install_firmware(image):
        flash.write(image.payload)
        reboot()
  expected: [cra-integrity]

- id: unsigned-firmware-fixed
  tags: {dataset: CRA}
  input: |
    def install_firmware(image):
        VENDOR_KEY.verify(image.signature, image.payload)  # raises on a bad signature
        flash.write(image.payload)
        reboot()
  expected: []

- id: open-door-lock-violation
  note: Anyone on the network can open the lock.
  tags: {dataset: CRA}
  input: |
    func routes(lock *SmartLock) {
        http.HandleFunc("/unlock", lock.Open)
    }
  expected: [cra-access]

- id: open-door-lock-fixed
  tags: {dataset: CRA}
  input: |
    func routes(lock *SmartLock) {
        http.HandleFunc("/unlock", requireOwnerToken(lock.Open))
    }
  expected: []

- id: clear-device-key-violation
  note: A pump sends its key without encryption.
  tags: {dataset: CRA}
  input: |
    def connect_pump(device):
        client.username_pw_set(device.serial, device.secret_key)
        client.connect("broker.example.com", 1883)
  expected: [cra-confidentiality]

- id: clear-device-key-fixed
  tags: {dataset: CRA}
  input: |
    def connect_pump(device):
        client.tls_set(ca_certs="/etc/pump/ca.pem")
        client.username_pw_set(device.serial, device.secret_key)
        client.connect("broker.example.com", 8883)
  expected: []

- id: debug-port-violation
  note: A release build leaves a debugging service listening.
  tags: {dataset: CRA}
  input: |
    void thermostat_start_release_build(void) {
        start_control_loop();
        start_debug_console("0.0.0.0", 2323, REQUIRE_LOGIN);
    }
  expected: [cra-surface]

- id: debug-port-fixed
  tags: {dataset: CRA}
  input: |
    void thermostat_start_release_build(void) {
        start_control_loop();
    }
  expected: []
