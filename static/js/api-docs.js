// With no validator, the page asks nothing of any other host.
SwaggerUIBundle({ url: "openapi.json", dom_id: "#docs", validatorUrl: null });
