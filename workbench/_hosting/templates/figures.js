// plotly's renderer stores a snapshot in its output by setData, which Voila's parsed outputs lack.
{
  const parse = JSON.parse;
  JSON.parse = (...given) => {
    const value = parse(...given);
    if (value?.output_type && value.data?.["application/vnd.plotly.v1+json"]) {
      Object.defineProperty(value, "setData", { value() {}, writable: true });
    }
    return value;
  };
}
