// The real oidc-provider on loopback. Whoever opens its sign-in page is signed in, and consents.
import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import Provider from "../node/node_modules/oidc-provider/lib/index.js";

const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const issuer = `http://127.0.0.1:${server.address().port}`;
const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });

const provider = new Provider(issuer, {
  jwks: { keys: [key] },
  scopes: ["openid", "offline_access", "mcp", "approve"],
  clients: [
    { client_id: "console", client_secret: "fake", redirect_uris: ["http://127.0.0.1/done"] },
    { client_id: "batch", client_secret: "fake", grant_types: ["client_credentials"], response_types: [] },
  ],
  pkce: { required: () => false },
  findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
  extraTokenClaims: (_, token) => ({ groups: token.accountId === "alice" ? ["reviewers"] : [] }),
  features: {
    devInteractions: { enabled: false },
    registration: { enabled: true },
    clientCredentials: { enabled: true },
    resourceIndicators: {
      useGrantedResource: () => true,
      getResourceServerInfo: (_, audience) => ({ audience, scope: "mcp approve", accessTokenFormat: "jwt" }),
    },
  },
});

const respond = provider.callback();
server.on("request", async (request, response) => {
  if (!request.url.startsWith("/interaction/")) return respond(request, response);
  const { params } = await provider.interactionDetails(request, response);
  const accountId = params.login_hint ?? "alice";
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  grant.addResourceScope(params.resource, params.scope);
  const result = { login: { accountId }, consent: { grantId: await grant.save() } };
  return provider.interactionFinished(request, response, result);
});
console.log(issuer);
