// Written by `npm run client`, from index.ts.
var k=Object.defineProperty;var i=(o,n)=>k(o,"name",{value:n,configurable:!0});var E=class extends Error{static{i(this,"ApiError")}name="ApiError";status;fields;current;constructor(n,r,s={},a){super(r),this.status=n,this.fields=s,this.current=a}};function B({url:o},n,{params:r={},
query:s={}}={}){let a=new Map(Object.entries(r)),u=n.replace(/^\w+ /,"").replace(/:(\w+)/g,(d,f)=>encodeURIComponent(a.get(f))),y=new URLSearchParams(Object.entries(s).filter(([,d])=>d!==void 0));return`${o}\
/api/v1${u}${y.size?`?${y}`:""}`}i(B,"urlOf");async function M(o,n,r={}){let{body:s,file:a,idempotencyKey:u,signal:y}=r,d=n.slice(0,n.indexOf(" ")),f=d==="POST"||d==="PATCH",v={...o.token&&{authorization:`\
Bearer ${o.token}`},...o.csrfToken&&{"x-csrf-token":o.csrfToken},...u&&{"idempotency-key":u},...f&&{"content-type":a?"application/octet-stream":"application/json"}},x=f?a??JSON.stringify(s??{}):void 0,
p=await fetch(B(o,n,r),{method:d,headers:v,body:x,signal:y});if(p.ok)return p;let{error:g,fields:A,current:w}=Object(await p.json().catch(()=>{}));throw new E(p.status,String(g??`The service answered ${p.
status}.`),{...A},w)}i(M,"send");var q=class extends Error{static{i(this,"ParseError")}constructor(n,r){super(n),this.name="ParseError",this.type=r.type,this.field=r.field,this.value=r.value,this.line=r.line}};var I=10,F=13,b=32,K=6;function X(o){if(typeof o=="function")throw new TypeError("`config` must be an object, got a function instead. Did you mean `createParser({onEvent: fn})`?");let{maxBufferSize:n,
onComment:r,onError:s,onEvent:a,onId:u,onRetry:y}=o,d=[],f=0,v="",x,p="",g=0,A,w=!1,O=!1,C=!1;function Q(e){if(w)throw new Error("Cannot feed parser: it was terminated after exceeding the configured m\
ax buffer size. Call `reset()` to resume parsing.");if(v!==void 0){if(e=v+e,e===""||e==="\xEF"||e==="\xEF\xBB"){v=e;return}v=void 0,e=e.replace(/^(?:\uFEFF|\xEF\xBB\xBF)/,"")}if((O||C)&&(e=V(e),!e))return;
if(!d.length){let l=z(e);l!==""&&D(l),h();return}if(e.indexOf(`
`)===-1&&e.indexOf("\r")===-1){if(f<K){let l=d.join("")+e.slice(0,K-f);if(!G(l)){d.length=0,f=0,O=!0;return}}d.push(e),f+=e.length,h();return}d.push(e);let t=d.join("");d.length=0,f=0,D(z(t)),h()}i(Q,
"feed");function V(e){if(e.length===0)return e;if(C)return C=!1,e.charCodeAt(0)===I?e.slice(1):e;let t=e.indexOf("\r"),l=e.indexOf(`
`),m=t===-1?l:l===-1||t<l?t:l;return m===-1?"":m===e.length-1&&e.charCodeAt(m)===F?(O=!1,C=!0,""):(O=!1,e.slice(m+(e.charCodeAt(m)===F&&e.charCodeAt(m+1)===I?2:1)))}i(V,"resumeAfterSkip");function D(e){
if(e){if(e.charCodeAt(e.length-1)===F){if(P(e,0,e.length-1),h())return;C=!0;return}if(G(e)){d.push(e),f=e.length;return}O=!0}}i(D,"storeTrailing");function G(e){let t=e.charCodeAt(0);return t===58&&!!r||
t===100&&$(e,"data")||t===101&&$(e,"event")||t===105&&$(e,"id")||t===114&&$(e,"retry")}i(G,"shouldBufferTrailing");function h(){return w?!0:n===void 0||f+p.length<=n?!1:(w=!0,d.length=0,f=0,x=void 0,p=
"",g=0,A=void 0,O=!1,C=!1,s?.(new q(`Buffered data exceeded max buffer size of ${n} characters`,{type:"max-buffer-size-exceeded"})),!0)}i(h,"checkForBufferOverflow");function z(e){let t=0;if(e.indexOf(
"\r")===-1){let c=e.indexOf(`
`,t);for(;c!==-1;){if(t===c){x!==void 0&&u?.(x),g>0&&a?.({id:x,event:A,data:p}),x=void 0,p="",g=0,A=void 0,t=c+1,c=e.indexOf(`
`,t);continue}let R=e.charCodeAt(t);if(H(e,t,R)){let j=e.charCodeAt(t+5)===b?t+6:t+5,T=e.slice(j,c);if(g===0&&e.charCodeAt(c+1)===I){x!==void 0&&u?.(x),a?.({id:x,event:A,data:T}),x=void 0,p="",A=void 0,
t=c+2,c=e.indexOf(`
`,t);continue}p=g===0?T:`${p}
${T}`,g++}else J(e,t,R)?A=e.slice(e.charCodeAt(t+6)===b?t+7:t+6,c)||void 0:P(e,t,c);if(h())return"";t=c+1,c=e.indexOf(`
`,t)}return e.slice(t)}let l=e.indexOf("\r",t),m=e.indexOf(`
`,t);for(;t<e.length;){let c=-1;if(l!==-1&&m!==-1?c=l<m?l:m:l!==-1?l===e.length-1?c=-1:c=l:m!==-1&&(c=m),c===-1)break;if(P(e,t,c),h())return"";t=c+1,e.charCodeAt(t-1)===F&&e.charCodeAt(t)===I&&t++,l!==
-1&&l<t&&(l=e.indexOf("\r",t)),m!==-1&&m<t&&(m=e.indexOf(`
`,t))}return e.slice(t)}i(z,"processLines");function P(e,t,l){if(t===l){W();return}let m=e.charCodeAt(t);if(H(e,t,m)){let S=e.charCodeAt(t+5)===b?t+6:t+5,_=e.slice(S,l);p=g===0?_:`${p}
${_}`,g++;return}if(J(e,t,m)){A=e.slice(e.charCodeAt(t+6)===b?t+7:t+6,l)||void 0;return}if(m===105&&e.charCodeAt(t+1)===100&&e.charCodeAt(t+2)===58){let S=e.slice(e.charCodeAt(t+3)===b?t+4:t+3,l);S.includes(
"\0")||(x=S);return}if(m===58){if(r){let S=e.slice(t,l);r(S.slice(e.charCodeAt(t+1)===b?2:1))}return}let c=e.slice(t,l),R=c.indexOf(":");if(R===-1){U(c,"",c);return}let j=c.slice(0,R),T=c.charCodeAt(R+
1)===b?2:1,Z=c.slice(R+T);U(j,Z,c)}i(P,"parseLine");function U(e,t,l){switch(e){case"event":A=t||void 0;break;case"data":p=g===0?t:`${p}
${t}`,g++;break;case"id":t.includes("\0")||(x=t);break;case"retry":/^\d+$/.test(t)?y?.(parseInt(t,10)):s?.(new q(`Invalid \`retry\` value: "${t}"`,{type:"invalid-retry",value:t,line:l}));break;default:
s?.(new q(`Unknown field "${e.length>20?`${e.slice(0,20)}\u2026`:e}"`,{type:"unknown-field",field:e,value:t,line:l}));break}}i(U,"processField");function W(){x!==void 0&&u?.(x),g>0&&a?.({id:x,event:A,
data:p}),x=void 0,p="",g=0,A=void 0}i(W,"dispatchEvent");function Y(e={}){if(e.consume&&d.length>0){let t=d.join("");P(t,0,t.length)}v="",x=void 0,p="",g=0,A=void 0,d.length=0,f=0,w=!1,O=!1,C=!1}return i(
Y,"reset"),{feed:Q,reset:Y}}i(X,"createParser");function H(o,n,r){return r===100&&o.charCodeAt(n+1)===97&&o.charCodeAt(n+2)===116&&o.charCodeAt(n+3)===97&&o.charCodeAt(n+4)===58}i(H,"isDataPrefix");function J(o,n,r){
return r===101&&o.charCodeAt(n+1)===118&&o.charCodeAt(n+2)===101&&o.charCodeAt(n+3)===110&&o.charCodeAt(n+4)===116&&o.charCodeAt(n+5)===58}i(J,"isEventPrefix");function $(o,n){let r=1;for(;r<o.length&&
r<n.length;){if(o.charCodeAt(r)!==n.charCodeAt(r))return!1;r++}return o.length<=n.length||o.charCodeAt(n.length)===58}i($,"isPotentialField");var N=class extends TransformStream{static{i(this,"EventSourceParserStream")}constructor({onError:n,onRetry:r,onComment:s,onId:a,maxBufferSize:u}={}){let y;super({start(d){y=X({onEvent:i(f=>{d.enqueue(
f)},"onEvent"),onError(f){typeof n=="function"&&n(f),(n==="terminate"||f.type==="max-buffer-size-exceeded")&&d.error(f)},onRetry:r,onComment:s,onId:a,maxBufferSize:u})},transform(d){y.feed(d)}})}};var ee=1e3,te=4e4;async function*ne(o,{signal:n,onConnection:r}){let s=new AbortController,a;function u(){clearTimeout(a),a=setTimeout(()=>s.abort(),te)}i(u,"heard");try{u();let{body:y}=await o(n?AbortSignal.
any([n,s.signal]):s.signal);r?.(!0);let d=y?.pipeThrough(new TextDecoderStream).pipeThrough(new N({onComment:u})).getReader();for(let f=await d?.read();f?.value;f=await d?.read())u(),yield JSON.parse(
f.value.data)}finally{clearTimeout(a),s.abort()}}i(ne,"readOnce");async function*L(o,n){for(;!n.signal?.aborted;){try{yield*ne(o,n)}catch(r){if(r instanceof E&&r.status<500)throw r}if(n.signal?.aborted)
return;n.onConnection?.(!1),await new Promise(r=>setTimeout(r,ee))}}i(L,"keepReading");function re(o){let n=i(()=>typeof o=="function"?o():o,"current"),r=i((s,a)=>M(n(),s,a),"request");return{call:i(async(s,...[a])=>(await r(s,a)).json(),"call"),fetch:i((s,...[a])=>r(s,a),"fetch"),url:i(
(s,...[a])=>B(n(),s,a),"url"),async*follow(s,{after:a=0,...u}={}){let y={after:a},d=i(f=>r("GET /conversations/:id/events",{params:{id:s},query:y,signal:f}),"open");for await(let f of L(d,u))"number"in
f&&(y.after=f.number),yield f},changes:i((s={})=>L(a=>r("GET /conversations/changes",{signal:a}),s),"changes")}}i(re,"createClient");export{E as ApiError,re as createClient};
