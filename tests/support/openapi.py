SHOP = """\
openapi: 3.0.3
paths:
  /orders/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
    get:
      operationId: findOrder
      summary: Finds an order.
      parameters:
        - {name: country, in: query, schema: {enum: [NO, SE]}}
        - {name: X-Tenant, in: header, schema: {type: string}}
      responses:
        200:
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Order'}
  /orders/{id}/refunds:
    post:
      parameters:
        - {name: notify, in: query, schema: {type: boolean}}
      requestBody:
        content:
          application/json:
            schema:
              required: [amount, number]
              properties:
                amount: {type: number, minimum: 0, exclusiveMinimum: true}
                number: {type: string, readOnly: true}
  /receipts:
    post:
      requestBody:
        content:
          multipart/form-data: {}
components:
  schemas:
    Order:
      type: object
      properties:
        note: {type: string, nullable: true}
        replaces: {$ref: '#/components/schemas/Order'}
"""
