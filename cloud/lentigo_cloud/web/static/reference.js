SwaggerUIBundle({
  dom_id: "#reference",
  url: "/openapi.json",
  deepLinking: true,
  tryItOutEnabled: true,
  // By default Swagger UI sends the description's address to a validator on another host.
  validatorUrl: null,
});
