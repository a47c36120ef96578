/** Asks the API server whether a ServiceAccount (`namespace:name`) has a right such as `create pods/exec`. */
export async function mayDo(api, { account, namespace, right, group = "" }) {
  const [verb, resource, subresource] = right.split(/[ /]/);
  const spec = {
    user: `system:serviceaccount:${account}`,
    resourceAttributes: { namespace, verb, group, resource, subresource },
  };
  const review = await api.send("POST", "apis/authorization.k8s.io/v1/subjectaccessreviews", { json: { spec } });
  return review.status.allowed;
}
