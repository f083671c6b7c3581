// A browser sends its cookie to every server on this host, whatever the port. This key is stored
// where only this page can read it, and the server takes the cookie only together with it.

export const KEY =
  localStorage.getItem("key") ?? crypto.getRandomValues(new Uint32Array(6)).join("-");
localStorage.setItem("key", KEY);
