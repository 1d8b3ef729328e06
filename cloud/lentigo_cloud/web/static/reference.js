// By default Swagger UI sends the description's address to a validator on another host.
SwaggerUIBundle({ dom_id: "#reference", url: "/openapi.json", validatorUrl: null, deepLinking: true });
