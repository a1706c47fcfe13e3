// Replaces the file of this name in Swagger UI's own jar. The base layout has no bar that asks for another API's address.
window.onload = () => {
  window.SwaggerUIBundle({
    url: "/v3/api-docs",
    dom_id: "#swagger-ui",
    layout: "BaseLayout",
    deepLinking: true,
    tryItOutEnabled: true,
    validatorUrl: "none",
  });
};
