CREATE TABLE pagr_journal (
    format_version integer NOT NULL
);
CREATE TABLE pagr_observations (
    scope text NOT NULL COLLATE pg_catalog."C",
    template text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    pattern text NOT NULL COLLATE pg_catalog."C",
    seen text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE pagr_pins (
    scope text NOT NULL COLLATE pg_catalog."C",
    template text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    pinned_at double precision NOT NULL
);
CREATE TABLE pagr_renders (
    key text NOT NULL COLLATE pg_catalog."C",
    scope text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL COLLATE pg_catalog."C",
    template text NOT NULL COLLATE pg_catalog."C",
    version bigint,
    language text COLLATE pg_catalog."C",
    fingerprint text NOT NULL COLLATE pg_catalog."C",
    claim text NOT NULL COLLATE pg_catalog."C",
    attempt text COLLATE pg_catalog."C",
    source text COLLATE pg_catalog."C",
    sha256 text COLLATE pg_catalog."C",
    document_id text COLLATE pg_catalog."C",
    pages bigint,
    rendered_at double precision,
    render_seconds double precision,
    CONSTRAINT pagr_renders_state_check CHECK ((state = ANY (ARRAY['open'::text, 'sending'::text, 'doubt'::text, 'uncertain'::text, 'done'::text])))
);
INSERT INTO pagr_journal VALUES (2);
INSERT INTO pagr_observations VALUES ('production http://localhost', '00000000-0000-4000-8000-000000000001', 1, 'Invoice-{{Number}}', '{"ahead":0,"answered":true,"behind":0,"confirmed":true,"contradicted":false,"default_language":"","longest":21}');
INSERT INTO pagr_renders VALUES ('done', 'production http://localhost', 'done', '00000000-0000-4000-8000-000000000001', 1, NULL, 'b3bad3bb1bef291ce898676cd205e94767fa9db35317926cfe73821fb95c2e3a', '3c0b34884ebd5e76', NULL, 'answer', 'f234f844f01f0840295583798224c5f776feaca2af5dfcdd806e40c5ec5effe3', '00000000-0000-0000-0000-0000000003e8', 1, 1800000300.5, 0.0125);
INSERT INTO pagr_renders VALUES ('rejected', 'production http://localhost', 'open', '00000000-0000-4000-8000-000000000001', NULL, NULL, '0874f65c927e174cfa28a51c89497e3f8a41510a302c0dffd839a8bd00849aeb', '785d7b14c64eb5f5', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO pagr_renders VALUES ('AAAAAAAA-0000-4000-8000-00000000000A', 'production http://localhost', 'done', '00000000-0000-4000-8000-000000000001', 1, NULL, '401a1ef94a62dda4b9c5131c77d25082e3b83695bf9f4aa16f1355fc24010d85', '7ececfaf1ba3b121', NULL, 'answer', '8cf9b9978559feb59114b569fef5ddb6361a9440437856385a62bda0f1fa12fd', '00000000-0000-0000-0000-0000000003e9', 1, 1800000901.75, 0.0125);
INSERT INTO pagr_renders VALUES ('Café-7', 'production http://localhost', 'done', '00000000-0000-4000-8000-000000000001', 1, NULL, 'e3567b4ac79d20e1e9d96ab761ac06e6c384b51cb22a27f9be4909969007bd68', '84db8915f7745e3e', NULL, 'answer', 'a68be06ea55dda03c2de9208ae03b8af9e16c3acfa9eb1eb54d8988f9e67ffed', '00000000-0000-0000-0000-0000000003ea', 1, 1800001202.5, 0.0125);
INSERT INTO pagr_renders VALUES ('Zoë', 'production http://localhost', 'done', '00000000-0000-4000-8000-000000000001', 1, NULL, 'df5dbc96889e81eea35ac7b138e7dc9862c0b36cd098e9282df7c306943b52a3', 'fa9fda4efc17c4a7', NULL, 'answer', 'a309f470ba3532cbe4fd738cd9ae40462ffa116f566f25a6fbe6d2507b420ae7', '00000000-0000-0000-0000-0000000003eb', 1, 1800001503.25, 0.0125);
INSERT INTO pagr_renders VALUES ('Zoë', 'production http://localhost', 'done', '00000000-0000-4000-8000-000000000001', 1, NULL, 'df5dbc96889e81eea35ac7b138e7dc9862c0b36cd098e9282df7c306943b52a3', '7a3236e43f15deff', NULL, 'answer', '3e22e997db8acbdc9a08292357273e146ec3618cee297d11adf06071ccde8f2a', '00000000-0000-0000-0000-0000000003ec', 1, 1800001804, 0.0125);
INSERT INTO pagr_renders VALUES ('bbbbbbbb-0000-4000-8000-00000000000b', 'production http://localhost', 'open', '00000000-0000-4000-8000-000000000001', NULL, NULL, '18fac4ba6fa0ad605f45ea8a16cc676d68a8e48a0cca3325a9a4cd417cd92a1e', '6654da54120cd710', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO pagr_renders VALUES ('BBBBBBBB-0000-4000-8000-00000000000B', 'production http://localhost', 'done', '00000000-0000-4000-8000-000000000001', 1, NULL, '18fac4ba6fa0ad605f45ea8a16cc676d68a8e48a0cca3325a9a4cd417cd92a1e', '799630d73db5c4fd', NULL, 'answer', 'd4b1126bf57b767dfc9c74eac6071a05b995c8bf0af02698bf11bd1331a76fe8', '00000000-0000-0000-0000-0000000003ed', 1, 1800002405.25, 0.0125);
INSERT INTO pagr_renders VALUES ('CCCCCCCC-0000-4000-8000-00000000000C', 'production http://localhost', 'doubt', '00000000-0000-4000-8000-000000000001', NULL, NULL, 'e11d6e135611706c3b5013b18ef03b76ad785aedb31e45f4646030cddba26c14', '5033435708abd4f4', '{"candidates":[],"name":{"length":22,"spellings":[{"keeps_zeros":true,"only_if_ascii":false,"parts":[{"ends_word":false,"hash":"9ad4f70d2cfa5569","length":19,"starts_word":false}]},{"keeps_zeros":false,"only_if_ascii":false,"parts":[{"ends_word":false,"hash":"9ad4f70d2cfa5569","length":19,"starts_word":false}]}]},"pattern":{"text":"Invoice-{{Number}}","updated_at":null,"version":1},"reason":null,"timing":{"at":1800002705.7498887,"rendering":75.0,"sending":0.25,"server_at":1800002705.0}}', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO pagr_renders VALUES ('wrongly-settled', 'production http://localhost', 'done', '00000000-0000-4000-8000-000000000001', 1, NULL, '5da0a4e84b09688b5aaefac48b77a6b4401d0399893478990d356cfcefdd2da1', '87defaed790411b6', NULL, 'person', NULL, '00000000-0000-0000-0000-0000000003ef', 1, 1800003310, 0.0125);
INSERT INTO pagr_renders VALUES ('shared', 'production http://localhost', 'done', '00000000-0000-4000-8000-000000000001', 1, NULL, '480065abe957b403c68841e8484e6b0a546f30fed492268d9fe86c714c7432bb', '21e3739e95693ba7', NULL, 'answer', NULL, '00000000-0000-0000-0000-0000000003ef', 1, 1800003310, 0.0125);
INSERT INTO pagr_renders VALUES ('uncertain', 'production http://localhost', 'uncertain', '00000000-0000-4000-8000-000000000001', NULL, NULL, 'acdf1a3c116bff0f87c8369acfd950a03cbebcd30dfab7999f2bd3ab6b80922f', 'ddbbac9c0d6ed6e7', '{"candidates":["00000000-0000-0000-0000-0000000003f1","00000000-0000-0000-0000-0000000003f0"],"name":{"length":17,"spellings":[{"keeps_zeros":true,"only_if_ascii":false,"parts":[{"ends_word":false,"hash":"488969f9f2a96a89","length":16,"starts_word":false}]},{"keeps_zeros":false,"only_if_ascii":false,"parts":[{"ends_word":false,"hash":"488969f9f2a96a89","length":16,"starts_word":false}]}]},"pattern":{"text":"Invoice-{{Number}}","updated_at":null,"version":1},"reason":"several documents have its name","timing":{"at":1800003610.4998763,"rendering":75.0,"sending":0.25,"server_at":1800003610.0}}', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO pagr_renders VALUES ('lost-landed', 'production http://localhost', 'doubt', '00000000-0000-4000-8000-000000000001', NULL, NULL, 'a5f88399843675773f41f3994676b3b0b9a7178d107f0128ce6d9326a3fcaaf2', '285ae16b9b9f46b8', '{"candidates":[],"name":{"length":19,"spellings":[{"keeps_zeros":true,"only_if_ascii":false,"parts":[{"ends_word":false,"hash":"2bc001e172c1f193","length":17,"starts_word":false}]},{"keeps_zeros":false,"only_if_ascii":false,"parts":[{"ends_word":false,"hash":"2bc001e172c1f193","length":17,"starts_word":false}]}]},"pattern":{"text":"Invoice-{{Number}}","updated_at":null,"version":1},"reason":null,"timing":{"at":1800003986.7508903,"rendering":75.0,"sending":0.25,"server_at":1800003986.0}}', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO pagr_renders VALUES ('lost-absent', 'production http://localhost', 'doubt', '00000000-0000-4000-8000-000000000001', NULL, NULL, 'cce6eb3c43eab35861f901bf4a8ffce21fcd8a60922a1edec49ae29e9514153d', '57b64da79174074e', '{"candidates":[],"name":{"length":19,"spellings":[{"keeps_zeros":true,"only_if_ascii":false,"parts":[{"ends_word":false,"hash":"e09696f383205cac","length":17,"starts_word":false}]},{"keeps_zeros":false,"only_if_ascii":false,"parts":[{"ends_word":false,"hash":"e09696f383205cac","length":17,"starts_word":false}]}]},"pattern":{"text":"Invoice-{{Number}}","updated_at":null,"version":1},"reason":null,"timing":{"at":1800004288.7508876,"rendering":75.0,"sending":0.25,"server_at":1800004288.0}}', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO pagr_renders VALUES ('killed-landed', 'production http://localhost', 'sending', '00000000-0000-4000-8000-000000000001', NULL, NULL, 'f618ed26efd5c0f7b421af51d3a8e217d5836e4f0b7c30ff1e89b2575a58b4c8', 'f3588bce6e9da5b5', '{"candidates":[],"name":{"length":21,"spellings":[{"keeps_zeros":true,"only_if_ascii":false,"parts":[{"ends_word":false,"hash":"44ee100129c892b8","length":19,"starts_word":false}]},{"keeps_zeros":false,"only_if_ascii":false,"parts":[{"ends_word":false,"hash":"44ee100129c892b8","length":19,"starts_word":false}]}]},"pattern":{"text":"Invoice-{{Number}}","updated_at":null,"version":1},"reason":null,"timing":{"at":1800004590.7509005,"rendering":75.0,"sending":105.0,"server_at":1800004590.0}}', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO pagr_renders VALUES ('killed-absent', 'production http://localhost', 'sending', '00000000-0000-4000-8000-000000000001', NULL, NULL, '2830735d18cff8ae343b1c210449e5f014ae4bb88562381bcdc0bec8a4d34e0a', '9ce7c34feff8b62c', '{"candidates":[],"name":{"length":21,"spellings":[{"keeps_zeros":true,"only_if_ascii":false,"parts":[{"ends_word":false,"hash":"04a873ca82a4d556","length":19,"starts_word":false}]},{"keeps_zeros":false,"only_if_ascii":false,"parts":[{"ends_word":false,"hash":"04a873ca82a4d556","length":19,"starts_word":false}]}]},"pattern":{"text":"Invoice-{{Number}}","updated_at":null,"version":1},"reason":null,"timing":{"at":1800004891.250903,"rendering":75.0,"sending":105.0,"server_at":1800004891.0}}', NULL, NULL, NULL, NULL, NULL, NULL);
ALTER TABLE ONLY pagr_journal
    ADD CONSTRAINT pagr_journal_pkey PRIMARY KEY (format_version);
ALTER TABLE ONLY pagr_observations
    ADD CONSTRAINT pagr_observations_pkey PRIMARY KEY (scope, template, version, pattern);
ALTER TABLE ONLY pagr_pins
    ADD CONSTRAINT pagr_pins_pkey PRIMARY KEY (scope, template);
ALTER TABLE ONLY pagr_renders
    ADD CONSTRAINT pagr_renders_pkey PRIMARY KEY (key, scope);
CREATE INDEX pagr_by_document ON pagr_renders USING btree (document_id) WHERE (document_id IS NOT NULL);
CREATE INDEX pagr_undecided ON pagr_renders USING btree (template) WHERE (attempt IS NOT NULL);
