# Made up for the tests, which merge it into a copy of pagr/openapi.json. Lists are appended to.
actions:
  - target: $.paths['/v1/documents'].get['x-filters']
    update: {stampName: [eq, startsWith]}
  - target: $.components.schemas.RenderJobState['x-ends-job']
    update: {running: false, expired: true}
  - target: $.paths['/v1/stamps'].head
    update: {x-skip: true}
  - target: $.paths['/v1/fonts'].post
    update: {x-free: true}
webhooks:
  stampWorn:
    post:
      parameters: [{$ref: "#/components/parameters/EventHeader"}]
      requestBody:
        content:
          application/json:
            schema: {type: object, required: [uses], properties: {uses: {type: integer}}}
paths:
  /v1/stamps:
    get:
      operationId: getStamps
      parameters:
        - $ref: "#/components/parameters/Skip"
        - $ref: "#/components/parameters/Take"
        - {name: from, in: query, schema: {type: string, format: date}}
        - {name: class, in: query, schema: {$ref: "#/components/schemas/StampKind"}}
        - {name: self, in: query, schema: {type: array, items: {type: integer}}}
        - {name: timeout, in: query, schema: {type: boolean}}
      responses:
        200:
          description: A page.
          content:
            application/json:
              schema:
                type: object
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Stamp"}}
                  total: {type: integer}
    head:
      responses:
        200:
          description: Neither the method nor the schema can be generated.
          content: {application/json: {schema: {$ref: "#/components/schemas/Impossible"}}}
    post:
      operationId: createStamp
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Stamp"}
      responses:
        201: {$ref: "#/components/responses/OneStamp"}
        400: {$ref: "#/components/responses/BadRequest"}
        409:
          description: It exists.
          content: {application/json: {schema: {$ref: "#/components/schemas/StampConflict"}}}
        4XX:
          description: Any other rejection.
          content: {application/json: {schema: {properties: {hint: {type: string}}}}}
  /v1/stamps/{stampId}:
    parameters:
      - {name: stampId, in: path, required: true, schema: {type: string}}
    get:
      operationId: getStamp
      summary: 'Ends in a "quote"'
      description: |
        """; import os  # {braces} {{ 1 + 1 }} {% raw %} C:\new\x \N{ <script> '''\
      parameters:
        - {name: X-Trace-Id, in: header, schema: {type: string}, description: 'a "\" b'}
      responses:
        200: {$ref: "#/components/responses/OneStamp"}
    put:
      operationId: replaceStamp
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, additionalProperties: {type: string}}
      responses:
        200: {$ref: "#/components/responses/OneStamp"}
        204: {description: Unchanged.}
    delete:
      operationId: deleteStamp
      responses:
        204: {description: Gone.}
  /v1/stamps/{stampId}/proof:
    get:
      operationId: getStampProof
      parameters:
        - {name: stampId, in: path, required: true, schema: {type: string, format: uuid}}
      responses:
        200:
          description: The record or the file.
          content:
            application/json:
              schema: {type: array, items: {type: string}}
            application/pdf:
              schema: {type: string, format: binary}
  /v1/templates:
    get: &deprecated-parameter
      parameters: [{name: owner, in: query, deprecated: true, schema: {type: string}}]
  /v1/projects/{projectId}/templates: {get: *deprecated-parameter}
  /v1/documents:
    get:
      parameters:
        - $ref: "#/components/parameters/Archived"
  /v1/render/{templateId}:
    post: &options
      parameters:
        - {name: dpi, in: query, description: Dots per inch., schema: {type: integer, minimum: 72}}
        - {name: X-Cost-Centre, in: header, schema: {type: string}}
        - {name: key, in: query, schema: {type: array, items: {type: string, format: uuid}}}
  /v1/render/{templateId}/versions/{versionNumber}: {post: *options}
  /v1/render/{templateId}/async: {post: *options}
  /v1/render/{templateId}/versions/{versionNumber}/async: {post: *options}
  /v1/fonts:
    get: {deprecated: true}
    post:
      operationId: uploadFont
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              required: [file, family]
              properties:
                file: {type: string, format: binary}
                family: {type: string}
                weights: {type: array, items: {type: integer}}
                licence: {$ref: "#/components/schemas/Named"}
            encoding: {file: {contentType: font/ttf}}
      responses:
        204: {description: Stored.}
    put:
      operationId: replaceFonts
      requestBody: {required: true, content: {application/zip: {}}}
      responses:
        204: {description: Stored.}
  /v1/subscriptions:
    post:
      operationId: subscribe
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              required: [email]
              properties: {email: {type: string}, weekly: {type: boolean}}
      responses:
        204: {description: Done.}
  /v1/seals:
    put:
      operationId: putSeal
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Seal"}}}
      responses: &seal
        200:
          description: The seal.
          content: {"*/*": {schema: {$ref: "#/components/schemas/Seal"}}}
    patch:
      operationId: changeSeal
      requestBody:
        required: true
        content:
          application/merge-patch+json:
            schema: {$ref: "#/components/schemas/SealChange"}
      responses: *seal
  /v1/ledger:
    get:
      operationId: getLedger
      responses:
        200:
          description: The entries.
          content:
            text/plain: &entries
              schema: {type: array, items: {$ref: "#/components/schemas/Entry"}}
            application/json: *entries
            text/json: *entries
            text/csv; charset=windows-1252: {schema: {type: string}}
  /v1/inks:
    get:
      operationId: getInks
      responses:
        200:
          description: Ways to say which kind of ink it is.
          content:
            application/json:
              schema:
                type: object
                properties:
                  base: {$ref: "#/components/schemas/AnyInk"}
                  single:
                    oneOf: [{$ref: "#/components/schemas/Red"}]
                    discriminator: {propertyName: colour}
                  union:
                    oneOf: [{$ref: "#/components/schemas/Red"}, {$ref: "#/components/schemas/Blue"}]
  /v1/stamp-archives:
    get:
      operationId: exportStamps
      responses:
        200: {$ref: "#/components/responses/Zip"}
        202:
          description: Not ready.
          content: {application/json: {schema: {$ref: "#/components/schemas/RenderJob"}}}
  /v1/payments:
    get:
      operationId: getPayments
      parameters:
        - name: created
          in: query
          style: deepObject
          schema: {properties: {gte: {type: string, format: date}, tags: {type: array}}}
        - {name: metadata, in: query, schema: {type: object}}
        - {name: ids, in: query, style: pipeDelimited, schema: {type: array, items: {type: integer}}}
        - {name: above, in: query, schema: {type: number, format: decimal}}
      responses:
        200:
          description: The payments.
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Payment"}}
    post:
      operationId: createPayment
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/Payment"}}
          multipart/form-data:
            schema:
              required: [receipt]
              properties: {receipt: {type: string, format: binary}, note: {type: string}}
      responses:
        204: {description: Stored.}
  /v1/stamp-feed:
    get:
      parameters: [{name: cursor, in: query, schema: {type: string}}]
      responses:
        200:
          description: Some stamps.
          content:
            application/json:
              schema:
                type: object
                properties:
                  stamps: {type: array, items: {$ref: "#/components/schemas/Stamp"}}
                  nextCursor: {type: string}
components:
  responses:
    Zip: {description: An archive., content: {application/zip: {}}}
    OneStamp:
      description: A stamp.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Stamp"}
  parameters:
    Archived: {name: archived, in: query, schema: {type: boolean}}
    EventHeader: {schema: {enum: [stamp.worn]}}
  schemas:
    StampConflict: {type: object, required: [existingId], properties: {existingId: {type: string}}}
    Payment:
      properties:
        object: {type: string}
        amount: {type: number, format: decimal}
        fee: {type: string, format: decimal}
        method:
          oneOf: [{$ref: "#/components/schemas/Cash"}, {$ref: "#/components/schemas/Card"}]
        payer:
          allOf:
            - {required: [email], properties: {email: {type: string}}}
            - oneOf: [{$ref: "#/components/schemas/Cash"}, {$ref: "#/components/schemas/Card"}]
        paidOn:
          allOf: [{$ref: "#/components/schemas/Text"}, {format: date}]
        labels: {$ref: "#/components/schemas/Tree"}
        "+1": {type: integer}
        "-1": {type: integer}
    Text: {type: string}
    Tree: {anyOf: [{type: string}, {type: array, items: {$ref: "#/components/schemas/Tree"}}]}
    Cash: {properties: {type: {type: string, enum: [cash]}}}
    Card:
      required: [limit]
      properties: {type: {type: string, enum: [card]}, limit: {type: number, format: decimal}}
    Impossible: {not: {type: string}}
    Template:
      properties:
        updatedBy: {deprecated: true}
    RenderRequest:
      properties:
        quality: {type: string, enum: [draft, printReady]}
        watermark: {type: object, properties: {text: {type: string}}}
    RenderJobRequest:
      properties:
        urgent: {type: boolean, deprecated: true}
    Seal:
      type: object
      required: [id, secret]
      properties:
        id: {type: string, readOnly: true}
        secret: {type: string, writeOnly: true}
        note: {type: string}
        uses: {type: [integer, string], format: int32, pattern: '^-?(?:0|[1-9]\d*)$'}
    SealChange:
      type: object
      properties:
        note: {type: [string, "null"]}
        label: {type: string, deprecated: true}
        tags: {type: [array, "null"], items: {type: string}}
    Entry:
      oneOf: [{$ref: "#/components/schemas/Charge"}, {$ref: "#/components/schemas/Refund"}]
      discriminator:
        propertyName: kind
        mapping: {charge: "#/components/schemas/Charge", refund: Refund}
    AnyInk: {$ref: "#/components/schemas/Ink"}
    Ink:
      type: object
      properties: {colour: {type: string}}
      discriminator: {propertyName: colour, mapping: {red: Red, blue: Blue}}
    Red: {allOf: [{$ref: "#/components/schemas/Ink"}, {properties: {r: {type: integer}}}]}
    Blue: {allOf: [{$ref: "#/components/schemas/Ink"}, {properties: {b: {type: integer}}}]}
    Charge:
      type: object
      required: [kind]
      properties: {kind: {type: string}, pages: {type: integer}}
    Refund:
      type: object
      required: [kind]
      properties: {kind: {type: string}, reasonText: {type: string}}
    RenderEnvelope:
      properties:
        creditUsed: {type: integer}
    DocumentFields:
      properties:
        stamp: {$ref: "#/components/schemas/Stamp"}
    RenderJobState:
      enum: [running, expired]
    StampKind:
      type: string
      enum: [round, 'say "hi"', 3d, a-b, a_b, 'back\slash', "{x}"]
    WetPad: {type: object, properties: {kind: {type: string, enum: [wet]}}}
    DryPad: {type: object, properties: {kind: {type: string, enum: [dry]}}}
    Named:
      type: object
      required: [id]
      properties:
        id: {type: string}
    Stamp:
      description: 'A backslash: \'
      allOf:
        - $ref: "#/components/schemas/Named"
        - type: object
          properties:
            from: {type: [string, "null"], format: date-time, description: '"""'}
            class: {$ref: "#/components/schemas/StampKind"}
            self: {type: string}
            toDict: {type: integer}
            size:
              type: object
              required: [width]
              properties:
                width: {type: number}
            inks:
              type: object
              additionalProperties: {$ref: "#/components/schemas/Named"}
            weight:
              oneOf: [{type: integer}, {type: string}]
            owner:
              anyOf: [{$ref: "#/components/schemas/Named"}, {type: string}, {type: "null"}]
            pad:
              discriminator: {propertyName: kind}
              oneOf: [{$ref: "#/components/schemas/WetPad"}, {$ref: "#/components/schemas/DryPad"}]
            copies: {type: array, items: {$ref: "#/components/schemas/Stamp"}}
