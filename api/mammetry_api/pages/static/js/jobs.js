import { call, complain, say } from "./page.js";
import { refresh } from "./refresh.js";

document.addEventListener("click", async ({ target }) => {
  const { post, delete: remove } = target.dataset;
  if (!post && !(remove && confirm("Delete this job, its film and its point on the charts? This cannot be undone."))) return;
  await call(post ? "POST" : "DELETE", post ?? remove).then(() => say(), complain);
  await refresh();
});
