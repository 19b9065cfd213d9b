// Loaded into Qwen Code. For every agent it validates each tool's schema anew, which is two thirds of
// the time of a dispatch, because it remembers the verdicts by object. Here they are remembered by
// content, which gives the same verdicts. A release without that line only runs slower.

import module from 'node:module';

const BY_OBJECT = /(?<=grammarSchemaValidationCache = )[^;]+/;
const BY_CONTENT = `((known) => ({
  get: (schema) => known.get(JSON.stringify(schema)),
  set: (schema, verdict) => known.set(JSON.stringify(schema), verdict),
}))(new Map())`;

module.registerHooks?.({
  load(url, context, nextLoad) {
    const loaded = nextLoad(url, context);
    if (!loaded.source?.includes?.('grammarSchemaValidationCache = ')) return loaded;
    return { ...loaded, source: String(loaded.source).replace(BY_OBJECT, BY_CONTENT) };
  },
});
